//! OpenAI's Chat Completions, which vLLM, llama.cpp, OpenRouter and most gateways also speak.

use serde_json::{Value, json};

use super::{Wire, chat_messages, count, function, list, set_sampling, set_tools, text, tool_call, unexpected};
use crate::failure::shorten;
use crate::{Failure, Model, Reply, Request, Thinking, Usage};

pub(super) struct Chat;

impl Wire for Chat {
    fn path(&self, _: &Model, base: &str) -> String {
        format!("{base}/chat/completions")
    }

    fn body(&self, model: &Model, request: &Request, max_output: u64) -> Value {
        let messages =
            chat_messages(request, |it| json!({ "role": "tool", "tool_call_id": it.id, "content": it.text }));
        let mut body = json!({ "model": model.name.name, "messages": messages, "max_completion_tokens": max_output });
        // Some compatible servers read only the older name, and a reply with no limit could pass the budget.
        if !model.hosted {
            body["max_tokens"] = max_output.into();
        }
        set_sampling(&mut body, model, "top_p");
        set_tools(&mut body, request, |tool| {
            let mut function = function(tool, "parameters");
            function["strict"] = true.into();
            json!({ "type": "function", "function": function })
        });
        if let Some(answer) = &request.answer {
            let schema = json!({ "name": answer.name, "strict": true, "schema": answer.json });
            body["response_format"] = json!({ "type": "json_schema", "json_schema": schema });
        }
        let open_router = model.base_url.host_str() == Some("openrouter.ai");
        if open_router {
            body["provider"] = json!({ "require_parameters": true });
        }
        match &model.thinking {
            Some(Thinking::Effort(effort)) => body["reasoning_effort"] = effort.as_str().into(),
            Some(Thinking::Tokens(tokens)) => body["reasoning"] = json!({ "max_tokens": tokens }),
            Some(Thinking::Switch(on)) if open_router => body["reasoning"] = json!({ "enabled": on }),
            Some(Thinking::Switch(on)) if model.hosted => body["reasoning_effort"] = effort_of(*on).into(),
            Some(Thinking::Switch(on)) => body["chat_template_kwargs"] = json!({ "enable_thinking": on }),
            None => {}
        }
        body
    }

    fn reply(&self, body: &Value) -> Result<Reply, Failure> {
        let choice = &body["choices"][0];
        let message = &choice["message"];
        if !choice["error"].is_null() || choice["finish_reason"] == "error" {
            return Err(Failure::of_error(200, choice));
        }
        match text(&choice["finish_reason"]) {
            "length" => return Err(Failure::CutOff),
            "content_filter" => return Err(Failure::Refused("its content filter stopped the reply".into())),
            _ if !message.is_object() => return Err(unexpected(body)),
            _ if !text(&message["refusal"]).is_empty() => {
                return Err(Failure::Refused(shorten(text(&message["refusal"]))));
            }
            _ => {}
        }
        let calls = list(&message["tool_calls"]).iter();
        let calls: Vec<_> =
            calls.map(|it| tool_call(&it["id"], &it["function"]["name"], &it["function"]["arguments"])).collect();
        let content = match &message["content"] {
            Value::Array(parts) => parts.iter().map(|part| text(&part["text"])).collect(),
            other => text(other).to_owned(),
        };
        // A call that the model began while thinking ends up there, and the turn looks empty.
        let thinking = [&message["reasoning"], &message["reasoning_content"]].map(text).concat();
        let text = if content.trim().is_empty() { format!("{thinking}</think>") } else { content };

        // Servers reject the empty list that they send themselves, and a turn with neither text nor calls.
        let mut turn = message.clone();
        if let (true, Some(fields)) = (calls.is_empty(), turn.as_object_mut()) {
            fields.shift_remove("tool_calls");
            if message["content"].is_null() {
                fields.insert("content".into(), "".into());
            }
        }
        Ok(Reply { text, calls, turn, ..Reply::default() })
    }

    fn usage(&self, body: &Value) -> Usage {
        let usage = &body["usage"];
        let cache_read = count(&usage["prompt_tokens_details"]["cached_tokens"]);
        Usage { cache_read, ..Usage::new(count(&usage["prompt_tokens"]), count(&usage["completion_tokens"])) }
    }

    /// A gateway in front of OpenAI passes on its rejection of the older name.
    fn dispensable_field(&self, rejection: &str) -> Option<&'static str> {
        (rejection.contains("max_tokens") && rejection.contains("max_completion_tokens")).then_some("max_tokens")
    }
}

pub(super) fn effort_of(thinking: bool) -> &'static str {
    if thinking { "medium" } else { "none" }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Options, Settings};

    fn body_for(base_url: &str) -> Value {
        let options = Options { base_url: Some(base_url.into()), ..Options::default() };
        let model = Settings::default().model(&"openai:m".parse().unwrap(), &options, &|_| None).unwrap();
        Chat.body(&model, &Request::default(), 100)
    }

    #[test]
    fn the_hosted_services_get_their_own_fields() {
        assert_eq!(body_for("https://openrouter.ai/api/v1")["provider"]["require_parameters"], true);
        let own = body_for("https://api.openai.com/v1");
        assert!(own.get("provider").is_none() && own.get("max_tokens").is_none());
    }
}
