"""One module for each make of instrument. Each imports its library only when it is used."""
