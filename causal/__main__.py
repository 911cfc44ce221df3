import sys

from causal.cli import main

sys.exit(main())
