"""The organizers' pages. The rules that they apply live with their subjects, in the other apps."""
