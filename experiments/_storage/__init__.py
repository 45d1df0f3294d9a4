"""The folders and tables that commands write and read back."""
