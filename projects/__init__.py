"""The project file, import and export, and the operations that window and commands share."""
