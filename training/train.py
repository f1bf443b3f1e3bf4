"""Makes the adapters of the embedder and the reranker. `training/README.md` says how to run it."""

import argparse
import random
import time
from pathlib import Path

import torch
from people import read_people
from safetensors.torch import save_file
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
ADAPTERS = Path(__file__).resolve().parent.parent / "corpus_server/inference/adapters"
RANK = 16
MAX_TOKENS = 96
TEXTS_A_BATCH = 32  # of like length, so that little is padding
WARM_UP_SHARE = 0.05

EMBEDDER_RATE = 1e-3
EMBEDDER_PASSES = 2
QUESTIONS_A_STEP = 48
SENTENCES_A_STEP = 80
SCALE = 20
NO_ANSWER_SIMILARITY = 0.3  # what a sentence has to beat to be taken for an answer

RERANKER_RATE = 8e-4
GROUPS_A_STEP = 12
HARD_RIVALS = 3  # drawn from the nearest
NEAREST = 7
NO_ANSWER_SCORE = -3.0
MEASURED_SHORTLIST = 8


class Adapted(torch.nn.Module):
    """A frozen linear layer with a small trainable change."""

    def __init__(self, layer):
        super().__init__()
        self.layer = layer.bfloat16()
        self.down = torch.nn.Parameter(torch.randn(RANK, layer.in_features) / layer.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(layer.out_features, RANK))

    def forward(self, states):
        return self.layer(states) + states @ self.down.T @ self.up.T


class Network:
    def __init__(self, name, kind):
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = kind.from_pretrained(name, attn_implementation="eager").eval().requires_grad_(False)
        self.adapters = {}
        for path, module in list(self.model.base_model.named_modules()):
            if isinstance(module, torch.nn.Linear) and path.startswith("encoder."):
                self.adapters[path] = Adapted(module)
                self.model.base_model.set_submodule(path, self.adapters[path])

    def run(self, texts):
        """Return the output for each text or pair of texts, in their order."""
        encoded = self.tokenizer(texts, truncation=True, max_length=MAX_TOKENS)
        order = sorted(range(len(texts)), key=lambda at: len(encoded["input_ids"][at]))
        outputs = []
        for start in range(0, len(order), TEXTS_A_BATCH):
            chosen = order[start : start + TEXTS_A_BATCH]
            batch = self.tokenizer.pad(
                {key: [encoded[key][at] for at in chosen] for key in encoded}, pad_to_multiple_of=4, return_tensors="pt"
            )
            with torch.autocast("cpu", torch.bfloat16):
                outputs.append(self.output_of(batch).float())
        return torch.cat(outputs)[torch.tensor(order).argsort()]

    def train(self, steps, loss_of, rate):
        parameters = [parameter for parameter in self.model.parameters() if parameter.requires_grad]
        optimiser = torch.optim.AdamW(parameters, rate)
        began = time.monotonic()
        losses = []
        for number, step in enumerate(steps, 1):
            progress = number / (len(steps) + 1)
            optimiser.param_groups[0]["lr"] = rate * min(progress / WARM_UP_SHARE, 1 - progress)
            loss = loss_of(step)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            losses.append(loss.item())
            if number % 25 == 0:
                seconds = time.monotonic() - began
                print(
                    f"  step {number} of {len(steps)}: loss {sum(losses[-25:]) / 25:.3f}, {seconds:.0f} s", flush=True
                )

    def save(self, file):
        tensors = {}
        for path, adapter in self.adapters.items():
            tensors[f"{path}.down"] = adapter.down.detach().half()
            tensors[f"{path}.up"] = adapter.up.detach().half()
        save_file(tensors, file)


class Embedder(Network):
    def __init__(self):
        super().__init__(EMBEDDER, AutoModel)

    def output_of(self, batch):
        states = self.model(**batch).last_hidden_state.float()
        return torch.nn.functional.normalize((states * batch["attention_mask"][..., None]).sum(1), dim=-1)

    def similarities(self, person, questions, places):
        """Return a row for each question. A sentence that is not on its page, if it has one, is out of the running."""
        vectors = self.run(
            [question.text for question in questions] + [person.sentences[place].wording for place in places]
        )
        pages = [person.sentences[place].section.page for place in places]
        elsewhere = torch.tensor([[question.page not in ("", page) for page in pages] for question in questions])
        return (vectors[: len(questions)] @ vectors[len(questions) :].T).masked_fill(elsewhere, -1.0)

    def loss(self, step):
        person, questions = step
        places = set()
        for question in questions:
            places.update(question.answers)
        others = [place for place in range(len(person.sentences)) if place not in places]
        random.shuffle(others)
        places = [*places, *others[: max(SENTENCES_A_STEP - len(places), SENTENCES_A_STEP // 3)]]
        right = torch.tensor([[place in question.answers for place in places] for question in questions])
        return choice_loss(SCALE * self.similarities(person, questions, places), right, SCALE * NO_ANSWER_SIMILARITY)

    @torch.no_grad()
    def rankings(self, people):
        """Return for each question its person, itself, and its sentences' places and similarities, nearest first."""
        found = []
        for person in people:
            rows = self.similarities(person, person.questions, range(len(person.sentences)))
            for question, row in zip(person.questions, rows.tolist(), strict=True):
                places = sorted(person.candidates(question), key=row.__getitem__, reverse=True)
                found.append((person, question, {place: row[place] for place in places}))
        return found


class Reranker(Network):
    def __init__(self):
        super().__init__(RERANKER, AutoModelForSequenceClassification)

    def output_of(self, batch):
        return self.model(**batch).logits[:, 0]

    def scores(self, groups):
        pairs = []
        for person, question, places in groups:
            pairs += [(question.text, person.sentences[place].wording) for place in places]
        return self.run(pairs).split([len(places) for _, _, places in groups])

    def loss(self, groups):
        """A group teaches which sentence is best, and also that its wrong ones are worse than no answer."""
        total = 0
        for (_, question, places), scores in zip(groups, self.scores(groups), strict=True):
            right = torch.tensor([place in question.answers for place in places])
            total += choice_loss(scores[None], right[None], NO_ANSWER_SCORE)
            if right.any() and not right.all():
                total += choice_loss(scores[~right][None], right[~right][None], NO_ANSWER_SCORE) / 4
        return total / len(groups)

    @torch.no_grad()
    def rankings(self, by_embedder):
        groups = [(person, question, list(near)[:MEASURED_SHORTLIST]) for person, question, near in by_embedder]
        found = []
        for (person, question, places), scores in zip(groups, self.scores(groups), strict=True):
            best_first = sorted(zip(places, scores.tolist(), strict=True), key=lambda pair: -pair[1])
            found.append((person, question, dict(best_first)))
        return found


def choice_loss(scores, right, no_answer):
    """Return how little of the chance falls on the right sentences, or on "none of these" where none is right."""
    scores = torch.cat([scores, torch.full((len(scores), 1), no_answer)], dim=1)
    right = torch.cat([right, ~right.any(1, keepdim=True)], dim=1)
    return (scores.logsumexp(1) - scores.masked_fill(~right, -torch.inf).logsumexp(1)).mean()


def embedder_steps(people):
    steps = []
    for _ in range(EMBEDDER_PASSES):
        in_this_pass = []
        for person in people:
            questions = random.sample(person.questions, len(person.questions))
            parts = max(round(len(questions) / QUESTIONS_A_STEP), 1)
            in_this_pass += [(person, questions[part::parts]) for part in range(parts)]
        steps += random.sample(in_this_pass, len(in_this_pass))
    return steps


def reranker_steps(by_embedder):
    """Each question comes with one right sentence, some that the embedder finds near, and the nearest wrong one."""
    groups = []
    for person, question, near in by_embedder:
        wrong = [place for place in near if place not in question.answers][:NEAREST]
        rivals = wrong[:1] + random.sample(wrong[1:], min(HARD_RIVALS, len(wrong[1:])))
        places = random.sample(question.answers, min(len(question.answers), 1)) + rivals
        if places:
            groups.append((person, question, places))
    random.shuffle(groups)
    return [groups[start : start + GROUPS_A_STEP] for start in range(0, len(groups), GROUPS_A_STEP)]


def report(name, rankings):
    """Print how often a right sentence is first or among three, and how well the best score tells answerable apart."""
    answerable = [(question, ranked) for _, question, ranked in rankings if question.answers]
    unanswerable = [max(ranked.values()) for _, question, ranked in rankings if ranked and not question.answers]
    shares = []
    for count in (1, 3):
        found = sum(bool(set(list(ranked)[:count]) & set(question.answers)) for question, ranked in answerable)
        shares.append(100 * found / len(answerable))
    best = torch.tensor([max(ranked.values()) for _, ranked in answerable])
    area = (best[:, None] > torch.tensor(unanswerable)).float().mean()
    print(f"{name}: first {shares[0]:.1f}%, among three {shares[1]:.1f}%, AUC {area:.3f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--into", type=Path, default=ADAPTERS, help="the folder for the adapters")
    into = parser.parse_args().into
    into.mkdir(exist_ok=True)
    random.seed(0)
    torch.manual_seed(0)
    people, held_out = read_people()
    print(f"{len(people)} people, {sum(len(person.questions) for person in people)} questions", flush=True)

    embedder = Embedder()
    report("The published embedder", embedder.rankings(held_out))
    embedder.train(embedder_steps(people), embedder.loss, EMBEDDER_RATE)
    embedder.save(into / "embedder.safetensors")
    shortlists = embedder.rankings(held_out)
    report("The adapted embedder", shortlists)

    reranker = Reranker()
    reranker.train(reranker_steps(embedder.rankings(people)), reranker.loss, RERANKER_RATE)
    reranker.save(into / "reranker.safetensors")
    report("The adapted reranker", reranker.rankings([shortlist for shortlist in shortlists if shortlist[2]]))


if __name__ == "__main__":
    main()
