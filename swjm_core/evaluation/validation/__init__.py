"""How well a model's risks hold on patients it has not seen."""
