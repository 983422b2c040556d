"""`spot-chaos init`: a starter scenario file, test and workflow."""
