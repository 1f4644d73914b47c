idl = ndr
