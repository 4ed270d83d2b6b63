"""python -m driftstudy"""

from driftstudy.cli.app import main

main()
