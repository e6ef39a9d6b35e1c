-- The database of two servers of release 0.1.0, each named for its model's API, after a SIGKILL.
-- It is SQLite's dump, with shorter ids and earlier times, and PostgreSQL reads it too. Never edit
-- it: every later release must go on with its conversations and finish its runs.
CREATE TABLE agentfolder_conversations (
        agent TEXT NOT NULL,
        owner TEXT NOT NULL,
        context_id TEXT NOT NULL,
        messages TEXT NOT NULL,
        last_place BIGINT NOT NULL,
        updated_at BIGINT NOT NULL,
        PRIMARY KEY (agent, owner, context_id)
    );
INSERT INTO "agentfolder_conversations" VALUES('openai','0','finished','[{"role": "user", "text": "Note tea and caf\u00e9"}, {"role": "assistant", "text": "Noting both.", "tool_calls": [{"id": "call_tea_1", "name": "ledger__note", "arguments": "{\"text\": \"tea\"}"}, {"id": "call_tea_2", "name": "ledger__note", "arguments": "{\"text\": \"caf\\u00e9\"}"}], "reasoning": [{"reasoning_content": "Thinking of tea."}]}, {"role": "tool", "text": "noted tea", "call_id": "call_tea_1"}, {"role": "tool", "text": "noted caf\u00e9", "call_id": "call_tea_2"}, {"role": "assistant", "text": "Both are noted.", "reasoning": [{"reasoning_content": "Thinking of noted."}]}, {"role": "user", "text": "Look it up"}, {"role": "assistant", "tool_calls": [{"id": "call_look_1", "name": "look", "arguments": "{}"}], "reasoning": [{"reasoning_content": "Thinking of look."}]}, {"role": "tool", "text": "There is no tool named ''look''.", "call_id": "call_look_1", "is_error": true}, {"role": "assistant", "text": "I can''t look.", "reasoning": [{"reasoning_content": "Thinking of sorry."}]}]',2,1700000000200);
INSERT INTO "agentfolder_conversations" VALUES('openai','0','parked','[]',1,1700000000217);
INSERT INTO "agentfolder_conversations" VALUES('openai','0','cut-off','[]',1,1700000000347);
INSERT INTO "agentfolder_conversations" VALUES('openai','0','cut-off-in-subagent','[]',1,1700000000472);
INSERT INTO "agentfolder_conversations" VALUES('anthropic','0','finished','[{"role": "user", "text": "Note tea and caf\u00e9"}, {"role": "assistant", "text": "Noting both.", "tool_calls": [{"id": "call_tea_1", "name": "ledger__note", "arguments": "{\"text\": \"tea\"}"}, {"id": "call_tea_2", "name": "ledger__note", "arguments": "{\"text\": \"caf\\u00e9\"}"}], "reasoning": [{"type": "thinking", "thinking": "Thinking of tea.", "signature": "signature/tea=="}, {"type": "redacted_thinking", "data": "redacted/tea=="}]}, {"role": "tool", "text": "noted tea", "call_id": "call_tea_1"}, {"role": "tool", "text": "noted caf\u00e9", "call_id": "call_tea_2"}, {"role": "assistant", "text": "Both are noted.", "reasoning": [{"type": "thinking", "thinking": "Thinking of noted.", "signature": "signature/noted=="}, {"type": "redacted_thinking", "data": "redacted/noted=="}]}, {"role": "user", "text": "Look it up"}, {"role": "assistant", "tool_calls": [{"id": "call_look_1", "name": "look", "arguments": "{}"}], "reasoning": [{"type": "thinking", "thinking": "Thinking of look.", "signature": "signature/look=="}, {"type": "redacted_thinking", "data": "redacted/look=="}]}, {"role": "tool", "text": "There is no tool named ''look''.", "call_id": "call_look_1", "is_error": true}, {"role": "assistant", "text": "I can''t look.", "reasoning": [{"type": "thinking", "thinking": "Thinking of sorry.", "signature": "signature/sorry=="}, {"type": "redacted_thinking", "data": "redacted/sorry=="}]}]',2,1700000005639);
INSERT INTO "agentfolder_conversations" VALUES('anthropic','0','parked','[]',1,1700000005653);
INSERT INTO "agentfolder_conversations" VALUES('anthropic','0','cut-off','[]',1,1700000005776);
INSERT INTO "agentfolder_conversations" VALUES('anthropic','0','cut-off-in-subagent','[]',1,1700000005893);
CREATE TABLE agentfolder_runs (
        id TEXT PRIMARY KEY,
        agent TEXT NOT NULL,
        owner TEXT NOT NULL,
        context_id TEXT NOT NULL,
        place BIGINT NOT NULL,
        state TEXT NOT NULL,
        task TEXT NOT NULL,
        revision BIGINT NOT NULL DEFAULT 0,
        traceparent TEXT NOT NULL DEFAULT '',
        holder TEXT NOT NULL DEFAULT '',
        fence BIGINT NOT NULL DEFAULT 0,
        lease_until BIGINT NOT NULL DEFAULT 0,
        attempts BIGINT NOT NULL DEFAULT 0,
        created_at BIGINT NOT NULL,
        updated_at BIGINT NOT NULL
    );
INSERT INTO "agentfolder_runs" VALUES('id-1','openai','0','finished',1,'completed','{"id":"id-1","contextId":"finished","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2023-11-14T22:13:20Z"},"artifacts":[{"artifactId":"answer","name":"answer","parts":[{"text":"Both are noted."}]}],"history":[{"messageId":"id-2","contextId":"finished","taskId":"id-1","role":"ROLE_USER","parts":[{"text":"Note tea and caf\u00e9"}]},{"messageId":"id-3","contextId":"finished","taskId":"id-1","role":"ROLE_AGENT","parts":[{"text":"Noting both."}]},{"messageId":"id-4","contextId":"finished","taskId":"id-1","role":"ROLE_AGENT","parts":[{"text":"Both are noted."}]}],"metadata":{"tokens":30.0}}',6,'','',1,0,0,1700000000000,1700000000149);
INSERT INTO "agentfolder_runs" VALUES('id-5','openai','0','finished',2,'completed','{"id":"id-5","contextId":"finished","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2023-11-14T22:13:20Z"},"artifacts":[{"artifactId":"answer","name":"answer","parts":[{"text":"I can''t look."}]}],"history":[{"messageId":"id-6","contextId":"finished","taskId":"id-5","role":"ROLE_USER","parts":[{"text":"Look it up"}]},{"messageId":"id-7","contextId":"finished","taskId":"id-5","role":"ROLE_AGENT","parts":[{"text":"I can''t look."}]}],"metadata":{"tokens":30.0}}',5,'','',1,0,0,1700000000166,1700000000199);
INSERT INTO "agentfolder_runs" VALUES('id-8','openai','0','parked',1,'input_required','{"id":"id-8","contextId":"parked","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"id-9","contextId":"parked","taskId":"id-8","role":"ROLE_AGENT","parts":[{"text":"Which colour?"}]},"timestamp":"2023-11-14T22:13:20Z"},"history":[{"messageId":"id-10","contextId":"parked","taskId":"id-8","role":"ROLE_USER","parts":[{"text":"Paint it"}]},{"messageId":"id-11","contextId":"parked","taskId":"id-8","role":"ROLE_AGENT","parts":[{"text":"One question."}]},{"messageId":"id-9","contextId":"parked","taskId":"id-8","role":"ROLE_AGENT","parts":[{"text":"Which colour?"}]}],"metadata":{"tokens":30.0}}',7,'','',1,0,0,1700000000217,1700000000325);
INSERT INTO "agentfolder_runs" VALUES('id-12','openai','0','cut-off',1,'working','{"id":"id-12","contextId":"cut-off","status":{"state":"TASK_STATE_WORKING","timestamp":"2023-11-14T22:13:20Z"},"history":[{"messageId":"id-13","contextId":"cut-off","taskId":"id-12","role":"ROLE_USER","parts":[{"text":"Pack up"}]},{"messageId":"id-14","contextId":"cut-off","taskId":"id-12","role":"ROLE_AGENT","parts":[{"text":"Packing."}]}],"metadata":{"tokens":30.0}}',5,'','old/6dfbfbba',1,0,0,1700000000348,1700000000353);
INSERT INTO "agentfolder_runs" VALUES('id-15','openai','0','cut-off-in-subagent',1,'working','{"id":"id-15","contextId":"cut-off-in-subagent","status":{"state":"TASK_STATE_WORKING","timestamp":"2023-11-14T22:13:20Z"},"history":[{"messageId":"id-16","contextId":"cut-off-in-subagent","taskId":"id-15","role":"ROLE_USER","parts":[{"text":"Have it filed"}]}],"metadata":{"tokens":30.0}}',4,'','old/6dfbfbba',1,0,0,1700000000472,1700000000477);
INSERT INTO "agentfolder_runs" VALUES('id-17','anthropic','0','finished',1,'completed','{"id":"id-17","contextId":"finished","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2023-11-14T22:13:20Z"},"artifacts":[{"artifactId":"answer","name":"answer","parts":[{"text":"Both are noted."}]}],"history":[{"messageId":"id-18","contextId":"finished","taskId":"id-17","role":"ROLE_USER","parts":[{"text":"Note tea and caf\u00e9"}]},{"messageId":"id-19","contextId":"finished","taskId":"id-17","role":"ROLE_AGENT","parts":[{"text":"Noting both."}]},{"messageId":"id-20","contextId":"finished","taskId":"id-17","role":"ROLE_AGENT","parts":[{"text":"Both are noted."}]}],"metadata":{"tokens":30.0}}',6,'','',1,0,0,1700000005468,1700000005590);
INSERT INTO "agentfolder_runs" VALUES('id-21','anthropic','0','finished',2,'completed','{"id":"id-21","contextId":"finished","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2023-11-14T22:13:20Z"},"artifacts":[{"artifactId":"answer","name":"answer","parts":[{"text":"I can''t look."}]}],"history":[{"messageId":"id-22","contextId":"finished","taskId":"id-21","role":"ROLE_USER","parts":[{"text":"Look it up"}]},{"messageId":"id-23","contextId":"finished","taskId":"id-21","role":"ROLE_AGENT","parts":[{"text":"I can''t look."}]}],"metadata":{"tokens":30.0}}',5,'','',1,0,0,1700000005602,1700000005637);
INSERT INTO "agentfolder_runs" VALUES('id-24','anthropic','0','parked',1,'input_required','{"id":"id-24","contextId":"parked","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"id-25","contextId":"parked","taskId":"id-24","role":"ROLE_AGENT","parts":[{"text":"Which colour?"}]},"timestamp":"2023-11-14T22:13:20Z"},"history":[{"messageId":"id-26","contextId":"parked","taskId":"id-24","role":"ROLE_USER","parts":[{"text":"Paint it"}]},{"messageId":"id-27","contextId":"parked","taskId":"id-24","role":"ROLE_AGENT","parts":[{"text":"One question."}]},{"messageId":"id-25","contextId":"parked","taskId":"id-24","role":"ROLE_AGENT","parts":[{"text":"Which colour?"}]}],"metadata":{"tokens":30.0}}',7,'','',1,0,0,1700000005654,1700000005764);
INSERT INTO "agentfolder_runs" VALUES('id-28','anthropic','0','cut-off',1,'working','{"id":"id-28","contextId":"cut-off","status":{"state":"TASK_STATE_WORKING","timestamp":"2023-11-14T22:13:20Z"},"history":[{"messageId":"id-29","contextId":"cut-off","taskId":"id-28","role":"ROLE_USER","parts":[{"text":"Pack up"}]},{"messageId":"id-30","contextId":"cut-off","taskId":"id-28","role":"ROLE_AGENT","parts":[{"text":"Packing."}]}],"metadata":{"tokens":30.0}}',5,'','old/ba3cad99',1,1700000025781,0,1700000005776,1700000005781);
INSERT INTO "agentfolder_runs" VALUES('id-31','anthropic','0','cut-off-in-subagent',1,'working','{"id":"id-31","contextId":"cut-off-in-subagent","status":{"state":"TASK_STATE_WORKING","timestamp":"2023-11-14T22:13:20Z"},"history":[{"messageId":"id-32","contextId":"cut-off-in-subagent","taskId":"id-31","role":"ROLE_USER","parts":[{"text":"Have it filed"}]}],"metadata":{"tokens":30.0}}',4,'','old/ba3cad99',1,1700000025896,0,1700000005893,1700000005896);
CREATE TABLE agentfolder_schedules (
        agent TEXT NOT NULL,
        name TEXT NOT NULL,
        created_at BIGINT NOT NULL,
        PRIMARY KEY (agent, name)
    );
CREATE TABLE agentfolder_schema (version BIGINT PRIMARY KEY);
INSERT INTO "agentfolder_schema" VALUES(1);
CREATE TABLE agentfolder_steps (
        run_id TEXT NOT NULL,
        name TEXT NOT NULL,
        result TEXT NOT NULL,
        PRIMARY KEY (run_id, name)
    );
INSERT INTO "agentfolder_steps" VALUES('id-8','1:model','{"message": {"role": "assistant", "tool_calls": [{"id": "call_paint_1", "name": "ledger__note", "arguments": "{\"text\": \"paint\"}"}], "reasoning": [{"reasoning_content": "Thinking of paint."}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-8','1.1:tool','{"text": "noted paint"}');
INSERT INTO "agentfolder_steps" VALUES('id-8','2:model','{"message": {"role": "assistant", "text": "One question.", "tool_calls": [{"id": "call_colour_1", "name": "ledger__note", "arguments": "{\"text\": \"brush\"}"}, {"id": "call_colour_2", "name": "ask_user", "arguments": "{\"question\": \"Which colour?\"}"}, {"id": "call_colour_3", "name": "ledger__note", "arguments": "{\"text\": \"ladder\"}"}], "reasoning": [{"reasoning_content": "Thinking of colour."}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-8','2.1:tool','{"text": "noted brush"}');
INSERT INTO "agentfolder_steps" VALUES('id-8','2.2:tool','{"text": "Which colour?", "question": true}');
INSERT INTO "agentfolder_steps" VALUES('id-12','1:model','{"message": {"role": "assistant", "text": "Packing.", "tool_calls": [{"id": "call_box_1", "name": "ledger__note", "arguments": "{\"text\": \"box\"}"}], "reasoning": [{"reasoning_content": "Thinking of box."}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-12','1.1:tool','{"text": "noted box"}');
INSERT INTO "agentfolder_steps" VALUES('id-12','2:model','{"message": {"role": "assistant", "tool_calls": [{"id": "call_tape_1", "name": "ledger__note", "arguments": "{\"text\": \"tape\"}"}, {"id": "call_tape_2", "name": "ledger__note", "arguments": "{\"text\": \"slow label\"}"}], "reasoning": [{"reasoning_content": "Thinking of tape."}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-12','2.1:tool','{"text": "noted tape"}');
INSERT INTO "agentfolder_steps" VALUES('id-15','1:model','{"message": {"role": "assistant", "tool_calls": [{"id": "call_clerk_1", "name": "clerk", "arguments": "{\"message\": \"File it\"}"}], "reasoning": [{"reasoning_content": "Thinking of clerk."}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-15','1.1:tool/1:model','{"message": {"role": "assistant", "tool_calls": [{"id": "call_file_1", "name": "ledger__note", "arguments": "{\"text\": \"folder\"}"}, {"id": "call_file_2", "name": "ledger__note", "arguments": "{\"text\": \"slow stamp\"}"}], "reasoning": [{"reasoning_content": "Thinking of file."}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-15','1.1:tool/1.1:tool','{"text": "noted folder"}');
INSERT INTO "agentfolder_steps" VALUES('id-24','1:model','{"message": {"role": "assistant", "tool_calls": [{"id": "call_paint_1", "name": "ledger__note", "arguments": "{\"text\": \"paint\"}"}], "reasoning": [{"type": "thinking", "thinking": "Thinking of paint.", "signature": "signature/paint=="}, {"type": "redacted_thinking", "data": "redacted/paint=="}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-24','1.1:tool','{"text": "noted paint"}');
INSERT INTO "agentfolder_steps" VALUES('id-24','2:model','{"message": {"role": "assistant", "text": "One question.", "tool_calls": [{"id": "call_colour_1", "name": "ledger__note", "arguments": "{\"text\": \"brush\"}"}, {"id": "call_colour_2", "name": "ask_user", "arguments": "{\"question\": \"Which colour?\"}"}, {"id": "call_colour_3", "name": "ledger__note", "arguments": "{\"text\": \"ladder\"}"}], "reasoning": [{"type": "thinking", "thinking": "Thinking of colour.", "signature": "signature/colour=="}, {"type": "redacted_thinking", "data": "redacted/colour=="}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-24','2.1:tool','{"text": "noted brush"}');
INSERT INTO "agentfolder_steps" VALUES('id-24','2.2:tool','{"text": "Which colour?", "question": true}');
INSERT INTO "agentfolder_steps" VALUES('id-28','1:model','{"message": {"role": "assistant", "text": "Packing.", "tool_calls": [{"id": "call_box_1", "name": "ledger__note", "arguments": "{\"text\": \"box\"}"}], "reasoning": [{"type": "thinking", "thinking": "Thinking of box.", "signature": "signature/box=="}, {"type": "redacted_thinking", "data": "redacted/box=="}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-28','1.1:tool','{"text": "noted box"}');
INSERT INTO "agentfolder_steps" VALUES('id-28','2:model','{"message": {"role": "assistant", "tool_calls": [{"id": "call_tape_1", "name": "ledger__note", "arguments": "{\"text\": \"tape\"}"}, {"id": "call_tape_2", "name": "ledger__note", "arguments": "{\"text\": \"slow label\"}"}], "reasoning": [{"type": "thinking", "thinking": "Thinking of tape.", "signature": "signature/tape=="}, {"type": "redacted_thinking", "data": "redacted/tape=="}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-28','2.1:tool','{"text": "noted tape"}');
INSERT INTO "agentfolder_steps" VALUES('id-31','1:model','{"message": {"role": "assistant", "tool_calls": [{"id": "call_clerk_1", "name": "clerk", "arguments": "{\"message\": \"File it\"}"}], "reasoning": [{"type": "thinking", "thinking": "Thinking of clerk.", "signature": "signature/clerk=="}, {"type": "redacted_thinking", "data": "redacted/clerk=="}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-31','1.1:tool/1:model','{"message": {"role": "assistant", "tool_calls": [{"id": "call_file_1", "name": "ledger__note", "arguments": "{\"text\": \"folder\"}"}, {"id": "call_file_2", "name": "ledger__note", "arguments": "{\"text\": \"slow stamp\"}"}], "reasoning": [{"type": "thinking", "thinking": "Thinking of file.", "signature": "signature/file=="}, {"type": "redacted_thinking", "data": "redacted/file=="}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-31','1.1:tool/1.1:tool','{"text": "noted folder"}');
CREATE TABLE agentfolder_ticks (
        agent TEXT NOT NULL,
        schedule TEXT NOT NULL,
        tick BIGINT NOT NULL,
        run_id TEXT NOT NULL,
        PRIMARY KEY (agent, schedule, tick)
    );
CREATE INDEX agentfolder_runs_by_state ON agentfolder_runs (agent, state, updated_at);
CREATE INDEX agentfolder_runs_by_owner ON agentfolder_runs (agent, owner, updated_at);
CREATE INDEX agentfolder_runs_by_context ON agentfolder_runs (agent, owner, context_id, state);
