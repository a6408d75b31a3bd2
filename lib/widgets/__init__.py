"""Live panels, which wire controls to experiments and plots. `Panel` is the base for new ones."""

from lib.widgets.ablation import AblationPanel
from lib.widgets.classifiers import AttentionPanel, ClassifierPanel, ImbalancePanel
from lib.widgets.dynamics import DynamicsPanel
from lib.widgets.exercises import check
from lib.widgets.mix import AlignmentPanel, MixPanel
from lib.widgets.panel import Panel
from lib.widgets.summarizers import CopyingPanel, ExplorerPanel, TrainingPanel
from lib.widgets.user_data import ComparisonPanel, ModelTester, SummariserPanel

__all__ = [
    "AblationPanel",
    "AlignmentPanel",
    "AttentionPanel",
    "ClassifierPanel",
    "ComparisonPanel",
    "CopyingPanel",
    "DynamicsPanel",
    "ExplorerPanel",
    "ImbalancePanel",
    "MixPanel",
    "ModelTester",
    "Panel",
    "SummariserPanel",
    "TrainingPanel",
    "check",
]
