import sys

from untrained_encoders import main

sys.exit(main())
