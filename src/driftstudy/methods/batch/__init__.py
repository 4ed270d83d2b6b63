"""Methods that label each new batch from the last, and so can go on after the labels stop."""
