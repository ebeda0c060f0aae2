"""What every deployable shares. Imports no other package of Quartet."""
