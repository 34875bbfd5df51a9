"""Trains the context network to guess the word at a place, or that there is none.

There are two losses. A sampled softmax over all words teaches the language, and a logistic loss
against each word's rivals spends the network's few weights on the choices that a corrector faces.
Both add each word's log frequency to its score, so the score is its pointwise mutual information.
"""

import math

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from context.examples import Corpus, ending, key
from lmkit.channel.context.network import WIDTHS, ZERO, Embeddings
from lmkit.channel.context.symbols import FIRST_KNOWN, NO_WORD, REACH
from lmkit.formats.model_file import Contents

PRETRAINED = "google-bert/bert-base-uncased"  # its word vectors are where ours start
HIDDEN, INNER, BLOCKS = 256, 192, 2
BATCH, GAPS = 4096, 0.15  # places in a step; the share of those that lie between two words
FREQUENT, SAMPLED, RIVALS = 256, 384, 4  # the words that the true one is scored against
UNKNOWN, CASELESS = 0.1, 0.05  # the shares of rare words read as new, and of places without case
STEPS = 16_000
STEPS_OF_VECTOR = 63  # on each side of 0; finer ones only make the file larger
RATES = 0.012, 0.005  # of learning: for the layers, and for the vectors


class Network(nn.Module):
    def __init__(self, words: list[str]) -> None:
        super().__init__()
        self.endings = torch.tensor([*range(FIRST_KNOWN), *map(ending, words)])
        self.vectors = nn.Parameter(_pretrained(words))
        self.shared = nn.Parameter(torch.zeros(FIRST_KNOWN, WIDTHS[0]))  # by ending
        self.bias = nn.Parameter(torch.zeros(len(self.endings)))
        self.cases = nn.Parameter(torch.zeros(4, WIDTHS[0]))
        self.own_case = nn.Parameter(torch.zeros(4, HIDDEN))
        self.first = nn.Linear(2 * sum(WIDTHS), HIDDEN, bias=False)
        self.ups = nn.ModuleList(nn.Linear(HIDDEN, 2 * INNER) for _ in range(BLOCKS))
        self.downs = nn.ModuleList(nn.Linear(INNER, HIDDEN, bias=False) for _ in range(BLOCKS))
        self.last = nn.Linear(HIDDEN, WIDTHS[0], bias=False)
        for layer in (*self.downs, self.last):
            nn.init.zeros_(layer.weight)

    def table(self) -> Tensor:
        return self.vectors + functional.embedding(self.endings, self.shared)

    def forward(self, vectors: Tensor, cases: Tensor, own_case: Tensor) -> Tensor:
        """From the vectors and cases of each window, in the order of `ContextNetwork`'s."""
        read = (vectors + functional.one_hot(cases, 4).float() @ self.cases).unbind(1)
        inputs = torch.cat([each[:, :n] for each, n in zip(read, 2 * WIDTHS, strict=True)], 1)
        hidden = self.first(inputs) + functional.one_hot(own_case, 4).float() @ self.own_case
        hidden = hidden.relu()
        for up, down in zip(self.ups, self.downs, strict=True):
            gate, value = up(hidden).chunk(2, 1)
            hidden = hidden + down(gate.relu() * value)
        return self.last(hidden)

    @torch.no_grad()
    def to_contents(self, words: list[str]) -> Contents:
        """As `ContextNetwork` reads it: in log10, and with a byte for each number of a vector."""
        table = self.table().numpy()
        scales = np.abs(table).max(1) / STEPS_OF_VECTOR
        embeddings = Embeddings(
            np.array(list(map(key, words))),
            ((table / scales[:, None]).round() + ZERO).astype(np.uint8),
            scales,
            self.bias.numpy() / np.float32(math.log(10)),
            self.cases.numpy(),
        )
        layers = [torch.cat([self.first.weight.T, self.own_case])]
        for up, down in zip(self.ups, self.downs, strict=True):
            layers += up.weight.T, up.bias, down.weight.T
        layers.append(self.last.weight.T / math.log(10))
        halves = {str(n): each.half().numpy().view(np.uint16) for n, each in enumerate(layers)}
        return Contents.join(
            embeddings=Contents({}, embeddings._asdict()), layers=Contents({}, halves)
        )


def _pretrained(words: list[str]) -> Tensor:
    """The principal components of each word's mean piece."""
    tokenizer = Tokenizer.from_pretrained(PRETRAINED)
    with safe_open(hf_hub_download(PRETRAINED, "model.safetensors"), "pt") as file:
        pieces = file.get_tensor("bert.embeddings.word_embeddings.weight")
    encoded = tokenizer.encode_batch(words, add_special_tokens=False)
    vectors = torch.stack([pieces[each.ids or [0]].mean(0) for each in encoded])
    vectors -= vectors.mean(0)
    vectors = vectors @ torch.linalg.svd(vectors, full_matrices=False).Vh[: WIDTHS[0]].T
    own = 0.3 * vectors / vectors.std(0)
    return torch.cat([0.05 * torch.randn(FIRST_KNOWN, WIDTHS[0]), own])


class Batches:
    """`rivals` has a row for each symbol, which is filled up with NO_WORD."""

    def __init__(self, corpus: Corpus, rivals: np.ndarray, network: Network) -> None:
        self.corpus, self.rivals, self.endings = corpus, rivals, network.endings.numpy()
        self.rival_count = np.count_nonzero(rivals != NO_WORD, 1) + 1
        self.random = np.random.default_rng(0)
        counts = np.bincount(corpus.symbols[corpus.places], minlength=len(rivals)) + 0.5
        counts[NO_WORD] = counts.sum() * GAPS / (1 - GAPS)
        self.prior = np.log(counts / counts.sum()).astype(np.float32)
        self.frequent = np.argsort(-counts)[:FREQUENT]
        proposal = counts**0.75
        proposal[self.frequent] = 0
        self.cumulative = np.cumsum(proposal / proposal.sum())
        drawn = np.log(SAMPLED * proposal / proposal.sum(), where=proposal > 0, out=0 * proposal)
        self.offset = (self.prior - drawn).astype(np.float32)

    def loss(self, network: Network) -> tuple[Tensor, Tensor]:
        corpus, random = self.corpus, self.random
        places = corpus.places[random.integers(len(corpus.places), size=BATCH)]
        is_gap, steps = random.random(BATCH) < GAPS, np.arange(1, REACH + 1)
        around = np.hstack([places[:, None] - steps, (places - is_gap)[:, None] + steps])
        symbols, has_case = corpus.symbols[around], random.random(BATCH) > CASELESS
        is_rare = self.prior[symbols] < -9
        is_new = is_rare & (random.random(symbols.shape) < UNKNOWN)
        symbols = np.where(is_new, self.endings[symbols], symbols)
        true = np.where(is_gap, NO_WORD, corpus.symbols[places])
        drawn = random.integers(self.rival_count[true, None], size=(BATCH, RIVALS))
        own = np.column_stack([true, self.rivals[true[:, None], drawn]])
        others = np.append(self.frequent, np.searchsorted(self.cumulative, random.random(SAMPLED)))

        wanted = torch.from_numpy(np.concatenate([symbols.ravel(), own.ravel(), others]))
        vectors = functional.embedding(wanted, network.table())
        read, scored, shared = vectors.split([symbols.size, own.size, len(others)])
        cases = torch.from_numpy(corpus.cases[around] * has_case[:, None]).long()
        own_case = torch.from_numpy(corpus.cases[places] * (has_case & ~is_gap)).long()
        hidden = network(read.view(*symbols.shape, -1), cases, own_case)
        scores = (scored.view(*own.shape, -1) * hidden[:, None]).sum(2) + network.bias[own]

        logits = hidden @ shared.T + network.bias[others] + _tensor(self.offset[others])
        logits = logits.masked_fill(torch.from_numpy(others == true[:, None]), -1e4)
        first = scores[:, 0] + _tensor(self.offset[true])
        softmax = (torch.logaddexp(logits.logsumexp(1), first) - first).mean()

        # A word with many rivals draws each one seldom.
        scores = scores + _tensor(self.prior[own] - np.log(self.rival_count[own]))
        counted = _tensor((own[:, 1:] != NO_WORD) & ~is_gap[:, None])
        logistic = (functional.softplus(scores[:, 1:] - scores[:, :1]) * counted).sum() / BATCH
        return softmax, logistic


def _tensor(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array.astype(np.float32))


def train(network: Network, batches: Batches) -> None:
    matrices = [each.weight for each in network.modules() if isinstance(each, nn.Linear)]
    rest = [each for each in network.parameters() if all(each is not m for m in matrices)]
    optimizers = (
        torch.optim.Muon(matrices, RATES[0], weight_decay=0.05),
        torch.optim.AdamW(rest, RATES[1], (0.9, 0.99), weight_decay=0.01, fused=True),
    )
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda n: min((n + 1) / 30, 1 - n / STEPS))
        for each in optimizers
    ]
    for step in range(STEPS):
        softmax, logistic = batches.loss(network)
        (softmax + logistic).backward()
        for optimizer, schedule in zip(optimizers, schedules, strict=True):
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
        if step % 1000 == 0:
            print(f"step {step}: losses {softmax.item():.3f} and {logistic.item():.3f}", flush=True)
