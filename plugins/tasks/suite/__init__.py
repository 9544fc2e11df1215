"""The suite's families of generated tasks. docs/families.md says what each one draws."""
