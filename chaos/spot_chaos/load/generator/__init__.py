"""What runs inside a Locust process. Importing Locust patches the standard library, so nothing else may import this."""
