"""The data of `suchlike demo`, and the storefront of `suchlike demo --shop`."""
