"""Random histories of a site with two managers, and a judge of its runs that uses none of the collection's code."""
