from skyclust.cli.main import main

main(prog_name="skyclust")
