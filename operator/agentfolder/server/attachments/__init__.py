"""The files that a message or a tool's result may carry: text files, images and PDFs."""

from agentfolder.server.attachments.kinds import MEDIA_TYPES, UnusableFileError
from agentfolder.server.attachments.messages import AttachedMessage, MessageLimits
from agentfolder.server.conversation import AttachedFile

__all__ = [
    "MEDIA_TYPES",
    "AttachedFile",
    "AttachedMessage",
    "MessageLimits",
    "UnusableFileError",
]
