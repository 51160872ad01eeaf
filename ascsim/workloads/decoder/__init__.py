"""One layer of a language model, as the sequence of launches that its config.json comes to."""

from ascsim.workloads.decoder.layer import outline
from ascsim.workloads.decoder.problem import Problem, read_files
from ascsim.workloads.steps import Stepped

WORKLOADS = {"decoder_layer": Stepped("decoder_layer", Problem, outline=outline, read=read_files)}
