"""The steps of an examination, each of which looks for one trouble."""
