"""The API's objects that hold no data of the application's."""
