"""Live panels, which wire controls to models and plots. `Panel` is the base for new ones."""

import lazy_loader

_NAMES = {
    "widgets.panel": ["Panel"],
    "widgets.exercises": ["check"],
    "widgets.ablation": ["AblationPanel"],
    "widgets.classifiers": ["AttentionPanel", "ClassifierPanel", "ImbalancePanel"],
    "widgets.dynamics": ["DynamicsPanel"],
    "widgets.mix": ["AlignmentPanel", "MixPanel"],
    "widgets.summarizers": ["CopyingPanel", "ExplorerPanel", "TrainingPanel"],
    "own_data.panels.user_data": ["ComparisonPanel", "ModelTester", "SummariserPanel"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach("lib", submod_attrs=_NAMES)
