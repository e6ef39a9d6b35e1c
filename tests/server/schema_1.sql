-- A database as schema version 1 left it, in SQL that both stores read. Never edit it:
-- every later release must open it and finish its runs.
CREATE TABLE agentfolder_conversations (
    agent TEXT NOT NULL,
    owner TEXT NOT NULL,
    context_id TEXT NOT NULL,
    messages TEXT NOT NULL,
    last_place BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    PRIMARY KEY (agent, owner, context_id)
);
INSERT INTO "agentfolder_conversations" VALUES('helper','0','schedule:once','[{"role": "user", "text": "Tick."}, {"role": "assistant", "text": "Tock."}]',1,1700193568235);
INSERT INTO "agentfolder_conversations" VALUES('helper','0','finished','[{"role": "user", "text": "Hello"}, {"role": "assistant", "text": "Hello back."}]',1,1700193568261);
INSERT INTO "agentfolder_conversations" VALUES('helper','0','parked','[]',1,1700193568270);
INSERT INTO "agentfolder_conversations" VALUES('helper','0','interrupted','[]',1,1700193568298);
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
INSERT INTO "agentfolder_runs" VALUES('id-1','helper','0','schedule:once',1,'completed','{"id":"id-1","contextId":"schedule:once","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2023-11-17T00:00:00Z"},"artifacts":[{"artifactId":"answer","name":"answer","parts":[{"text":"Tock."}]}],"history":[{"messageId":"id-2","contextId":"schedule:once","taskId":"id-1","role":"ROLE_USER","parts":[{"text":"Tick."}]},{"messageId":"id-3","contextId":"schedule:once","taskId":"id-1","role":"ROLE_AGENT","parts":[{"text":"Tock."}]}],"metadata":{"schedule":"once","tokens":15.0}}',3,'','',1,0,0,1700193568212,1700193568235);
INSERT INTO "agentfolder_runs" VALUES('id-4','helper','0','finished',1,'completed','{"id":"id-4","contextId":"finished","status":{"state":"TASK_STATE_COMPLETED","timestamp":"2023-11-17T00:00:00Z"},"artifacts":[{"artifactId":"answer","name":"answer","parts":[{"text":"Hello back."}]}],"history":[{"messageId":"id-5","contextId":"finished","taskId":"id-4","role":"ROLE_USER","parts":[{"text":"Hello"}]},{"messageId":"id-6","contextId":"finished","taskId":"id-4","role":"ROLE_AGENT","parts":[{"text":"Hello back."}]}],"metadata":{"tokens":15.0}}',3,'','',1,0,0,1700193568251,1700193568261);
INSERT INTO "agentfolder_runs" VALUES('id-7','helper','0','parked',1,'input_required','{"id":"id-7","contextId":"parked","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{"messageId":"id-8","contextId":"parked","taskId":"id-7","role":"ROLE_AGENT","parts":[{"text":"Which colour?"}]},"timestamp":"2023-11-17T00:00:00Z"},"history":[{"messageId":"id-9","contextId":"parked","taskId":"id-7","role":"ROLE_USER","parts":[{"text":"Paint it"}]},{"messageId":"id-8","contextId":"parked","taskId":"id-7","role":"ROLE_AGENT","parts":[{"text":"Which colour?"}]}],"metadata":{"tokens":15.0}}',5,'','',1,0,0,1700193568270,1700193568291);
INSERT INTO "agentfolder_runs" VALUES('id-10','helper','0','interrupted',1,'working','{"id":"id-10","contextId":"interrupted","status":{"state":"TASK_STATE_WORKING","timestamp":"2023-11-17T00:00:00Z"},"history":[{"messageId":"id-11","contextId":"interrupted","taskId":"id-10","role":"ROLE_USER","parts":[{"text":"Look"}]},{"messageId":"id-12","contextId":"interrupted","taskId":"id-10","role":"ROLE_AGENT","parts":[{"text":"Looking."}]}],"metadata":{"tokens":15.0}}',4,'','gone/0',1,1700193588301,0,1700193568299,1700193568301);
CREATE TABLE agentfolder_schedules (
    agent TEXT NOT NULL,
    name TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (agent, name)
);
INSERT INTO "agentfolder_schedules" VALUES('helper','once',1700193568205);
CREATE TABLE agentfolder_schema (version BIGINT PRIMARY KEY);
INSERT INTO "agentfolder_schema" VALUES(1);
CREATE TABLE agentfolder_steps (
    run_id TEXT NOT NULL,
    name TEXT NOT NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (run_id, name)
);
INSERT INTO "agentfolder_steps" VALUES('id-7','1:model','{"message": {"role": "assistant", "tool_calls": [{"id": "call_1", "name": "ask_user", "arguments": "{\"question\": \"Which colour?\"}"}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-7','1.1:preTool','{"text": "fine"}');
INSERT INTO "agentfolder_steps" VALUES('id-7','1.1:tool','{"text": "Which colour?", "question": true}');
INSERT INTO "agentfolder_steps" VALUES('id-10','1:model','{"message": {"role": "assistant", "text": "Looking.", "tool_calls": [{"id": "call_2", "name": "look", "arguments": "{}"}]}, "stop": "tool_use", "usage": {"input": 10, "output": 5}}');
INSERT INTO "agentfolder_steps" VALUES('id-10','1.1:preTool','{"text": "fine"}');
INSERT INTO "agentfolder_steps" VALUES('id-10','1.1:tool','{"text": "There is no tool named ''look''.", "is_error": true}');
CREATE TABLE agentfolder_ticks (
    agent TEXT NOT NULL,
    schedule TEXT NOT NULL,
    tick BIGINT NOT NULL,
    run_id TEXT NOT NULL,
    PRIMARY KEY (agent, schedule, tick)
);
INSERT INTO "agentfolder_ticks" VALUES('helper','once',1700193568205,'id-1');
CREATE INDEX agentfolder_runs_by_state ON agentfolder_runs (agent, state, updated_at);
CREATE INDEX agentfolder_runs_by_owner ON agentfolder_runs (agent, owner, updated_at);
CREATE INDEX agentfolder_runs_by_context ON agentfolder_runs (agent, owner, context_id, state);
