from lanecl.cli.main import main

raise SystemExit(main())
