from quartet.cli import main

main(prog_name="quartet")
