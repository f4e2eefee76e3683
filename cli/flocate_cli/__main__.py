from flocate_cli.main import main

raise SystemExit(main())
