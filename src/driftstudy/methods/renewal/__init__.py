"""The renewal forest, this project's own method for scarce labels."""
