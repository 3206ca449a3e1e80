"""What can be learnt from several results."""
