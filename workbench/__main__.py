from workbench.cli.main import start

start()
