-- The database of servers of release 0.1.0, with a task of every kind that ended or waits.
-- It is SQLite's dump, with shorter ids and earlier times, and PostgreSQL reads it too. Never edit
-- it: every later release must show these tasks as they were.
CREATE TABLE agentfolder_conversations (
        agent TEXT NOT NULL,
        owner TEXT NOT NULL,
        context_id TEXT NOT NULL,
        messages TEXT NOT NULL,
        last_place BIGINT NOT NULL,
        updated_at BIGINT NOT NULL,
        PRIMARY KEY (agent, owner, context_id)
    );
INSERT INTO "agentfolder_conversations" VALUES('helper','0','text','[{"role": "user", "text": "Tea \u0000 \ud83c\udf75"}, {"role": "assistant", "text": "Hello back."}]',1,1700000000095);
INSERT INTO "agentfolder_conversations" VALUES('helper','1','text','[{"role": "user", "text": "Mine"}, {"role": "assistant", "text": "Hello back."}]',1,1700000000130);
INSERT INTO "agentfolder_conversations" VALUES('helper','0','data','[{"role": "user", "text": "Order\n{\"order\": 7, \"sizes\": [1.5, null]}"}, {"role": "assistant", "text": "Hello back."}]',1,1700000000164);
INSERT INTO "agentfolder_conversations" VALUES('helper','0','failed','[]',2,1700000000213);
INSERT INTO "agentfolder_conversations" VALUES('helper','0','cancelled','[]',1,1700000000245);
INSERT INTO "agentfolder_conversations" VALUES('helper','0','screen','[]',1,1700000000293);
INSERT INTO "agentfolder_conversations" VALUES('helper','0','questions','[]',2,1700000000424);
INSERT INTO "agentfolder_conversations" VALUES('helper','0','schedule:tick','[{"role": "user", "text": "Tick."}, {"role": "assistant", "text": "Hello back."}]',1,1700000006162);
INSERT INTO "agentfolder_conversations" VALUES('helper','0','rejected','[]',1,1700000010085);
INSERT INTO "agentfolder_conversations" VALUES('helper','0','files','[{"role": "user", "text": "/call read_file {\"path\": \"tea.md\"}"}, {"role": "assistant", "tool_calls": [{"id": "call_76e8c2da59fb", "name": "read_file", "arguments": "{\"path\": \"tea.md\"}"}]}, {"role": "tool", "text": "Steep briefly.", "call_id": "call_76e8c2da59fb"}, {"role": "assistant", "text": "Steep briefly."}]',1,1700000013165);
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
INSERT INTO "agentfolder_runs" VALUES('id-1','helper','0','text',1,'completed','{"id":"id-1","contextId":"text","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2026-12-29T04:00:09.976Z"},"artifacts":[{"artifactId":"answer","name":"answer","parts":[{"text":"Hello back."}]}],"history":[{"messageId":"id-2","contextId":"text","taskId":"id-1","role":"ROLE_USER","parts":[{"text":"Tea \u0000 \ud83c\udf75"}]},{"messageId":"id-3","contextId":"text","taskId":"id-1","role":"ROLE_AGENT","parts":[{"text":"Hello back."}]}],"metadata":{"cost":0.000105,"tokens":15.0}}',3,'','',1,0,0,1700000000000,1700000000093);
INSERT INTO "agentfolder_runs" VALUES('id-4','helper','1','text',1,'completed','{"id":"id-4","contextId":"text","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2026-12-29T04:00:10.083Z"},"artifacts":[{"artifactId":"answer","name":"answer","parts":[{"text":"Hello back."}]}],"history":[{"messageId":"id-5","contextId":"text","taskId":"id-4","role":"ROLE_USER","parts":[{"text":"Mine"}]},{"messageId":"id-6","contextId":"text","taskId":"id-4","role":"ROLE_AGENT","parts":[{"text":"Hello back."}]}],"metadata":{"cost":0.000105,"tokens":15.0}}',3,'','',1,0,0,1700000000112,1700000000129);
INSERT INTO "agentfolder_runs" VALUES('id-7','helper','0','data',1,'completed','{"id":"id-7","contextId":"data","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2026-12-29T04:00:10.118Z"},"artifacts":[{"artifactId":"answer","name":"answer","parts":[{"text":"Hello back."}]}],"history":[{"messageId":"id-8","contextId":"data","taskId":"id-7","role":"ROLE_USER","parts":[{"text":"Order","metadata":{"k":1.0}},{"data":{"order":7.0,"sizes":[1.5,null]}}],"metadata":{"trace":{"n":2.0}},"extensions":["urn:x"],"referenceTaskIds":["earlier"]},{"messageId":"id-9","contextId":"data","taskId":"id-7","role":"ROLE_AGENT","parts":[{"text":"Hello back."}]}],"metadata":{"cost":0.000105,"tokens":15.0}}',3,'','',1,0,0,1700000000147,1700000000163);
INSERT INTO "agentfolder_runs" VALUES('id-10','helper','0','failed',2,'failed','{"id":"id-10","contextId":"failed","status":{"state":"TASK_STATE_FAILED","message":{"messageId":"id-11","contextId":"failed","taskId":"id-10","role":"ROLE_AGENT","parts":[{"text":"The model answered HTTP 400. no good"}]},"timestamp":"2026-12-29T04:00:10.186Z"},"history":[{"messageId":"id-12","contextId":"failed","taskId":"id-10","role":"ROLE_USER","parts":[{"text":"/call ask_user {\"question\": \"Sure?\"}\nthen fail"}]},{"messageId":"id-13","contextId":"failed","taskId":"id-10","role":"ROLE_AGENT","parts":[{"text":"Sure?"}]},{"messageId":"id-14","contextId":"failed","taskId":"id-10","role":"ROLE_USER","parts":[{"text":"yes"}]}],"metadata":{"error":"failed","cost":0.000105,"tokens":15.0}}',7,'','',3,0,0,1700000000178,1700000000229);
INSERT INTO "agentfolder_runs" VALUES('id-15','helper','0','cancelled',1,'canceled','{"id":"id-15","contextId":"cancelled","history":[{"messageId":"id-16","contextId":"cancelled","taskId":"id-15","role":"ROLE_USER","parts":[{"text":"/call ask_user {\"question\": \"Sure?\"}"}]},{"messageId":"id-17","contextId":"cancelled","taskId":"id-15","role":"ROLE_AGENT","parts":[{"text":"Sure?"}]}],"metadata":{"cost":0.000105,"tokens":15.0}}',5,'','',2,0,0,1700000000246,1700000000279);
INSERT INTO "agentfolder_runs" VALUES('id-18','helper','0','screen',1,'input_required','{"id":"id-18","contextId":"screen","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"id-19","contextId":"screen","taskId":"id-18","role":"ROLE_AGENT","parts":[{"text":"Good?"}]},"timestamp":"2026-12-29T04:00:10.265Z"},"artifacts":[{"artifactId":"id-20","name":"ui","parts":[{"data":{"messages":[{"version":"v0.9.1","createSurface":{"catalogId":"basic","surfaceId":"show-b91625fbaacb4be0baf0af87d4979951"}},{"version":"v0.9.1","updateComponents":{"components":[{"component":"Text","text":"Tea \ud83c\udf75 \u0000","id":"root"}],"surfaceId":"show-b91625fbaacb4be0baf0af87d4979951"}}]},"mediaType":"application/a2ui+json"}]}],"history":[{"messageId":"id-21","contextId":"screen","taskId":"id-18","role":"ROLE_USER","parts":[{"text":"/call show {\"blocks\": [{\"component\": \"Text\", \"text\": \"Tea \\ud83c\\udf75 \\u0000\"}]}\n/call ask_user {\"question\": \"Good?\"}\n/call show {\"blocks\": [{\"component\": \"Text\", \"text\": \"Tea \\ud83c\\udf75 \\u0000\"}]}"}],"metadata":{"a2uiClientCapabilities":{"inlineCatalogs":[{"components":{"Text":{}},"catalogId":"basic"}]}}},{"messageId":"id-19","contextId":"screen","taskId":"id-18","role":"ROLE_AGENT","parts":[{"text":"Good?"}]}],"metadata":{"cost":0.00021,"tokens":30.0}}',6,'','',1,0,0,1700000000294,1700000000354);
INSERT INTO "agentfolder_runs" VALUES('id-22','helper','0','questions',2,'input_required','{"id":"id-22","contextId":"questions","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"id-23","contextId":"questions","taskId":"id-22","role":"ROLE_AGENT","parts":[{"text":"Two?"}]},"timestamp":"2026-12-29T04:00:10.395Z"},"history":[{"messageId":"id-24","contextId":"questions","taskId":"id-22","role":"ROLE_USER","parts":[{"text":"/call ask_user {\"question\": \"One?\"}\n/call ask_user {\"question\": \"Two?\"}\n/call ask_user {\"question\": \"Three?\"}"}]},{"messageId":"id-25","contextId":"questions","taskId":"id-22","role":"ROLE_AGENT","parts":[{"text":"One?"}]},{"messageId":"id-26","contextId":"questions","taskId":"id-22","role":"ROLE_USER","parts":[{"text":"first"}]},{"messageId":"id-23","contextId":"questions","taskId":"id-22","role":"ROLE_AGENT","parts":[{"text":"Two?"}]}],"metadata":{"cost":0.00021,"tokens":30.0}}',9,'','',3,0,0,1700000000374,1700000000450);
INSERT INTO "agentfolder_runs" VALUES('id-27','helper','0','schedule:tick',1,'completed','{"id":"id-27","contextId":"schedule:tick","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2026-12-29T04:00:16.027Z"},"artifacts":[{"artifactId":"answer","name":"answer","parts":[{"text":"Hello back."}]}],"history":[{"messageId":"id-28","contextId":"schedule:tick","taskId":"id-27","role":"ROLE_USER","parts":[{"text":"Tick."}]},{"messageId":"id-29","contextId":"schedule:tick","taskId":"id-27","role":"ROLE_AGENT","parts":[{"text":"Hello back."}]}],"metadata":{"cost":0.000105,"schedule":"tick","tokens":15.0}}',3,'','',1,0,0,1700000006047,1700000006160);
INSERT INTO "agentfolder_runs" VALUES('id-30','helper','0','rejected',1,'rejected','{"id":"id-30","contextId":"rejected","status":{"state":"TASK_STATE_REJECTED","message":{"messageId":"id-31","contextId":"rejected","taskId":"id-30","role":"ROLE_AGENT","parts":[{"text":"Not today"}]},"timestamp":"2026-12-29T04:00:20.056Z"},"history":[{"messageId":"id-32","contextId":"rejected","taskId":"id-30","role":"ROLE_USER","parts":[{"text":"Hello"}]}]}',3,'','',1,0,0,1700000010086,1700000010102);
INSERT INTO "agentfolder_runs" VALUES('id-33','helper','0','files',1,'completed','{"id":"id-33","contextId":"files","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2026-12-29T04:00:23.100Z"},"artifacts":[{"artifactId":"answer","name":"answer","parts":[{"text":"Steep briefly."}]}],"history":[{"messageId":"id-34","contextId":"files","taskId":"id-33","role":"ROLE_USER","parts":[{"text":"/call read_file {\"path\": \"tea.md\"}"}]},{"messageId":"id-35","contextId":"files","taskId":"id-33","role":"ROLE_AGENT","parts":[{"text":"Steep briefly."}]}],"metadata":{"tokens":30.0,"cost":0.00021,"filesRead":["knowledge/tea.md"]}}',5,'','',1,0,0,1700000013129,1700000013164);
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
INSERT INTO "agentfolder_steps" VALUES('id-18','1:model','{"message": {"role": "assistant", "tool_calls": [{"id": "call_763a8b278fc0", "name": "show", "arguments": "{\"blocks\": [{\"component\": \"Text\", \"text\": \"Tea \\ud83c\\udf75 \\u0000\"}]}"}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-18','1.1:tool','{"text": "Shown to the person.", "ui": {"messages": [{"version": "v0.9.1", "createSurface": {"surfaceId": "show-b91625fbaacb4be0baf0af87d4979951", "catalogId": "basic"}}, {"version": "v0.9.1", "updateComponents": {"surfaceId": "show-b91625fbaacb4be0baf0af87d4979951", "components": [{"component": "Text", "text": "Tea \ud83c\udf75 \u0000", "id": "root"}]}}]}}');
INSERT INTO "agentfolder_steps" VALUES('id-18','2:model','{"message": {"role": "assistant", "tool_calls": [{"id": "call_0c9c70d7a600", "name": "ask_user", "arguments": "{\"question\": \"Good?\"}"}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-18','2.1:tool','{"text": "Good?", "question": true}');
INSERT INTO "agentfolder_steps" VALUES('id-22','1:model','{"message": {"role": "assistant", "tool_calls": [{"id": "call_0e1b4d300f89", "name": "ask_user", "arguments": "{\"question\": \"One?\"}"}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-22','1.1:tool','{"text": "One?", "question": true}');
INSERT INTO "agentfolder_steps" VALUES('id-22','2:model','{"message": {"role": "assistant", "tool_calls": [{"id": "call_e95e464aa439", "name": "ask_user", "arguments": "{\"question\": \"Two?\"}"}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-22','2.1:tool','{"text": "Two?", "question": true}');
CREATE TABLE agentfolder_ticks (
        agent TEXT NOT NULL,
        schedule TEXT NOT NULL,
        tick BIGINT NOT NULL,
        run_id TEXT NOT NULL,
        PRIMARY KEY (agent, schedule, tick)
    );
INSERT INTO "agentfolder_ticks" VALUES('helper','tick',1700000006031,'id-27');
CREATE INDEX agentfolder_runs_by_state ON agentfolder_runs (agent, state, updated_at);
CREATE INDEX agentfolder_runs_by_owner ON agentfolder_runs (agent, owner, updated_at);
CREATE INDEX agentfolder_runs_by_context ON agentfolder_runs (agent, owner, context_id, state);
