"""From requests to token ids, with the special tokens that the model expects, once."""

from typing import Any

from ..errors import UcerfError
from .prefix_tree import Query, shared_length
from .prompts import Request


class Encoder:
    """Wraps a transformers tokenizer."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        marked, plain = tokenizer("a")["input_ids"], self.plain("a")
        if not plain:
            raise UcerfError("the tokenizer has no vocabulary. Save it in the model's folder.")
        start = marked.index(plain[0])
        self.opening, self.closing = marked[:start], marked[start + len(plain) :]

    def plain(self, text: str) -> list[int]:
        """The text's tokens and nothing else."""
        return list(self.tokenizer(text, add_special_tokens=False, verbose=False)["input_ids"])

    def pieces(self, tokens: list[int]) -> list[str]:
        """Each token's text, with its spaces and line breaks made visible."""
        texts = [self.tokenizer.decode(token) for token in tokens]
        return [text.replace(" ", "␣").replace("\n", "↵") for text in texts]

    def prompt(self, request: Request, chat: bool) -> str:
        """The text that the options continue."""
        if not chat:
            return request.context
        if not self.tokenizer.chat_template:
            raise UcerfError("this model has no chat template. Score it without the chat option.")
        message = {"role": "user", "content": request.context[: request.reply_from]}
        opened: str = self.tokenizer.apply_chat_template(
            [message], tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
        reply = request.context[request.reply_from :].lstrip()
        return opened + (reply if opened[-1:].isspace() or not reply else f" {reply}")

    def context(self, request: Request, chat: bool) -> list[int]:
        """The prompt's tokens. A chat template writes its own special tokens."""
        return ([] if chat else self.opening) + self.plain(self.prompt(request, chat))

    def queries(self, request: Request, chat: bool) -> list[Query]:
        """Tokenise each whole string, and read from the first token at which any of them parts.

        So a token that merges across the join counts for every option alike.
        """
        prompt = self.prompt(request, chat)
        space = "" if prompt[-1:].isspace() else " "
        opening = [] if chat else self.opening
        whole = [opening + self.plain(prompt + space + text) for text in request.continuations]
        start = shared_length(opening + self.plain(prompt), *whole)
        if start == 0:
            raise UcerfError(f"{request.place}: the prompt is too short to read an option after it")
        return [Query(tuple(tokens), start) for tokens in whole]
