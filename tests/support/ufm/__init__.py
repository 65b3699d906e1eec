"""A stand-in for NVIDIA UFM, built from its manual, captured replies and published clients."""
