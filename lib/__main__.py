import sys

from untrained_encoders.cli import main

sys.exit(main())
