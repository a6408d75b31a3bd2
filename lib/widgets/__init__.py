"""Live panels, which wire controls to experiments and plots. `Panel` is the base for new ones."""

from lib.widgets.ablation import AblationPanel
from lib.widgets.attention import AttentionPanel
from lib.widgets.classifier import ClassifierPanel
from lib.widgets.dynamics import DynamicsPanel
from lib.widgets.exercises import check
from lib.widgets.explorer import ExplorerPanel
from lib.widgets.imbalance import ImbalancePanel
from lib.widgets.own import ComparisonPanel, SummariserPanel
from lib.widgets.panel import Panel
from lib.widgets.training import TrainingPanel

__all__ = [
    "AblationPanel",
    "AttentionPanel",
    "ClassifierPanel",
    "ComparisonPanel",
    "DynamicsPanel",
    "ExplorerPanel",
    "ImbalancePanel",
    "Panel",
    "SummariserPanel",
    "TrainingPanel",
    "check",
]
