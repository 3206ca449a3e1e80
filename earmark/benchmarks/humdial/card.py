"""What HumDial's two tracks share."""

from earmark.core.data import Card

BUILDER = "earmark.datasets_scripts.humdial.humdial"
CARD = Card(
    title="HumDial",
    summary="Full-duplex and emotional spoken dialogue.",
    homepage="https://github.com/ASLP-lab/HumDial-Challenge",
    citation="""@misc{zhao2026humdial,
  title={The ICASSP 2026 HumDial Challenge: Benchmarking Human-like Spoken Dialogue Systems in the LLM Era},
  author={Zhao and others},
  eprint={2601.05564},
  archivePrefix={arXiv},
  year={2026}
}""",
)
