"""Device code within one file: ELF, COFF, bundles and the libraries' own formats."""
