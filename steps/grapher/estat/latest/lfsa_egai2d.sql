FROM garden.lfsa_egai2d
