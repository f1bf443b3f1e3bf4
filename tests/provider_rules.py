"""The requests that real servers refuse, each with the gist of their message."""

import json

THOUGHT = "Let me think about GECKOS."
SIGNATURE = "c2lnbmVk"
ENCRYPTED = "gAAAAsealed"
OLLAMA_CONTEXT_BYTES = 4096 * 4


def refusal_of(protocol, like, request):
    rules = {"messages": anthropic, "completions": chat, "responses": responses}[protocol]
    return next(rules(request, like), "")


def anthropic(request, like):
    if like == "older" and "output_config" in request:
        yield "This model does not support the effort parameter."
    if request.get("output_config", {}).get("effort") in ("none", "minimal"):
        yield "output_config.effort: Input should be 'low', 'medium', 'high', 'xhigh' or 'max'"
    for message, following in zip(request["messages"], [*request["messages"][1:], None], strict=True):
        blocks = message["content"] if isinstance(message["content"], list) else []
        if not message["content"] or any(block.get("text") == "" for block in blocks):
            yield "text content blocks must be non-empty"
        calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if calls:
            if blocks[0] != {"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}:
                yield "thinking blocks cannot be modified"
            if calls != [block["tool_use_id"] for block in following["content"]]:
                yield "tool_use ids were found without tool_result blocks"


def responses(request, like):
    if like == "older" and "reasoning" in request:
        yield "Unsupported parameter: 'reasoning.effort' is not supported with this model."
    if like == "older" and "include" in request:
        yield "Encrypted content is not supported with this model."
    unknown = request.keys() & {"messages", "max_tokens", "reasoning_effort"}
    if unknown:
        yield f"Unknown parameter: {unknown}"
    if any("name" not in tool for tool in request.get("tools", ())):
        yield "Missing required parameter: 'tools[0].name'."
    reasonings = items_of(request, "reasoning")
    calls = [item["call_id"] for item in items_of(request, "function_call")]
    if calls and not reasonings:
        yield "Item 'fc_0' was provided without its required 'reasoning' item."
    was_sealed = like == "older" or "include" in request
    for item in reasonings:
        if request.get("store") is False and not (was_sealed and item.get("encrypted_content")):
            yield "Item with id 'rs_1' not found. Items are not persisted when `store` is set to false."
    if calls != [item["call_id"] for item in items_of(request, "function_call_output")]:
        yield "No tool output found for function call."


def items_of(request, kind):
    return [item for item in request["input"] if item.get("type") == kind]


def chat(request, like):
    if like == "ollama" and "reasoning_effort" in request:
        yield '"gemma" does not support thinking'
    if like == "ollama" and "tools" in request:
        yield "registry.ollama.ai/library/gemma does not support tools"
    if like == "small" and len(json.dumps(request)) + 4 * request["max_tokens"] > OLLAMA_CONTEXT_BYTES:
        yield "The real server would have cut this without a word."
    if like == "azure" and "max_tokens" in request:
        yield "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    if like == "azure" and "tools" in request and "gpt-5" in request["model"]:
        yield "Function tools with reasoning_effort are not supported in /v1/chat/completions."
    if like == "foundry" and "tools" in request and "reasoning_effort" in request:
        yield "Function tools with reasoning_effort are not supported in /v1/chat/completions."
    if like == "thinking" and "tools" in request and request.get("reasoning_effort") != "none":
        yield "Function tools with reasoning_effort are not supported. Use /v1/responses or set reasoning_effort to 'none'."
    calling = [message for message in request["messages"] if message.get("tool_calls")]
    for message in calling:
        if like == "deepseek" and message.get("reasoning_content") != THOUGHT:
            yield "The `reasoning_content` in the thinking mode must be passed back to the API."
        if like == "gemini" and SIGNATURE not in json.dumps(message["tool_calls"][0].get("extra_content")):
            yield "Function call is missing a thought_signature in functionCall parts."
    answered = [message["tool_call_id"] for message in request["messages"] if message["role"] == "tool"]
    if [call["id"] for message in calling for call in message["tool_calls"]] != answered:
        yield "An assistant message with 'tool_calls' must be followed by tool messages responding to each."
