"""Fall and driver logic, as pure state machines."""
