"""The size of an effect: adjustment, identification and estimators."""
