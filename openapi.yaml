openapi: 3.1.0
info:
  title: Saucepan
  description: Running confidence and stop, continue or escalate advice for multi-agent LLM debates
  version: 0.3.0
paths:
  /v1/sessions/{id}/rounds:
    post:
      tags:
      - rounds
      summary: Add Round
      description: Add a round and return its verdict. Sending the same round again is safe.
      operationId: add_round
      security:
      - key:
        - write
      - {}
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - q-17
          title: Id
      responses:
        '200':
          description: The round's verdict.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Verdict'
          headers:
            Idempotent-Replayed:
              description: '`true` if this was stored already.'
              schema:
                type: string
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '408':
          $ref: '#/components/responses/408'
        '409':
          $ref: '#/components/responses/409'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/RoundInput'
            examples:
              round_1:
                value:
                  round: 1
                  settings:
                    max_rounds: 3
                  agents:
                  - agent: a
                    response:
                      choices:
                      - message:
                          content: The answer is (B).
                        logprobs:
                          content:
                          - token: B
                            logprob: -0.1
                            top_logprobs:
                            - token: B
                              logprob: -0.1
                            - token: C
                              logprob: -2.4
                  - agent: b
                    text: 'So: \boxed{B}'
                    logprobs:
                    - - -0.1
                      - -2.4
                    - - -0.02
                      - -4.1
                  - agent: c
                    answer: C
                    entropy: 0.31
              round_2:
                value:
                  round: 2
                  agents:
                  - answer: B
                    entropy: 0.3
                  - answer: B
                    entropy: 0.3
                  - answer: B
                    entropy: 0.3
  /v1/sessions/{id}/rounds/{n}/agents/{name}:
    put:
      tags:
      - rounds
      summary: Add Agent
      description: Add one agent to a round. The agent that completes the round gets its verdict. Sending it again
        is safe.
      operationId: add_agent
      security:
      - key:
        - write
      - {}
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - q-17
          title: Id
      - name: n
        in: path
        required: true
        schema:
          type: integer
          maximum: 100
          minimum: 1
          examples:
          - 3
          title: N
      - name: name
        in: path
        required: true
        schema:
          type: string
          minLength: 1
          maxLength: 256
          examples:
          - critic
          title: Name
      responses:
        '200':
          description: The round's verdict.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Verdict'
          headers:
            Idempotent-Replayed:
              description: '`true` if this was stored already.'
              schema:
                type: string
        '202':
          description: The round is still open.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Waiting'
          headers:
            Idempotent-Replayed:
              description: '`true` if this was stored already.'
              schema:
                type: string
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '408':
          $ref: '#/components/responses/408'
        '409':
          $ref: '#/components/responses/409'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SingleAgentInput'
            examples:
              agent:
                value:
                  expected: 3
                  response:
                    choices:
                    - message:
                        content: The answer is (B).
                      logprobs:
                        content:
                        - token: B
                          logprob: -0.1
                          top_logprobs:
                          - token: B
                            logprob: -0.1
                          - token: C
                            logprob: -2.4
  /v1/sessions/{id}/rounds/{n}:
    get:
      tags:
      - rounds
      summary: Get Round
      description: Return a round's verdict. With `wait`, wait for the round to close, even if no agent has posted
        in it yet.
      operationId: get_round
      security:
      - key:
        - read
      - {}
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - q-17
          title: Id
      - name: n
        in: path
        required: true
        schema:
          type: integer
          maximum: 100
          minimum: 1
          examples:
          - 3
          title: N
      - name: wait
        in: query
        required: false
        schema:
          type: number
          maximum: 60
          minimum: 0
          description: The most seconds to wait.
          default: 0
          title: Wait
        description: The most seconds to wait.
      responses:
        '200':
          description: The round's verdict.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Verdict'
        '202':
          description: The round is still open.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Waiting'
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '404':
          $ref: '#/components/responses/404'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
  /v1/sessions:
    get:
      tags:
      - sessions
      summary: List Sessions
      description: List sessions, newest first. A page of large sessions may end before `limit`; only a null `next`
        is the end.
      operationId: list_sessions
      security:
      - key:
        - read
      - {}
      parameters:
      - name: action
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - continue
            - stop
            - escalate
            type: string
          - type: 'null'
          description: The decision's action; `continue` while there is none.
          title: Action
        description: The decision's action; `continue` while there is none.
      - name: profile
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            pattern: ^[A-Za-z0-9._:-]{1,128}$
          - type: 'null'
          title: Profile
      - name: labelled
        in: query
        required: false
        schema:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Labelled
      - name: audited
        in: query
        required: false
        schema:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Audited
      - name: since
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: Begun at or after this ISO 8601 date or time; UTC by default.
          title: Since
        description: Begun at or after this ISO 8601 date or time; UTC by default.
      - name: profile_version
        in: query
        required: false
        schema:
          anyOf:
          - type: integer
            maximum: 2147483647
            minimum: 0
          - type: 'null'
          description: Needs `profile`.
          title: Profile Version
        description: Needs `profile`.
      - name: id_prefix
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            pattern: ^[A-Za-z0-9._:-]{1,128}$
          - type: 'null'
          description: Matches are listed in the order of their ids.
          title: Id Prefix
        description: Matches are listed in the order of their ids.
      - name: label_counts
        in: query
        required: false
        schema:
          anyOf:
          - type: boolean
          - type: 'null'
          description: Whether a label would count towards a certificate.
          title: Label Counts
        description: Whether a label would count towards a certificate.
      - name: cursor
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            pattern: ^[0-9a-f]{15}-[A-Za-z0-9._:-]{1,128}$
          - type: 'null'
          description: An earlier page's `next`.
          title: Cursor
        description: An earlier page's `next`.
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          maximum: 500
          minimum: 1
          default: 50
          title: Limit
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SessionPage'
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
  /v1/sessions/{id}:
    get:
      tags:
      - sessions
      summary: Get Session
      description: Return the latest verdict, with every round, the effective settings and the outcome.
      operationId: get_session
      security:
      - key:
        - read
      - {}
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - q-17
          title: Id
      - name: if-none-match
        in: header
        required: false
        schema:
          type: string
          default: ''
          title: If-None-Match
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SessionView'
          headers:
            ETag:
              description: Changes whenever the session does.
              schema:
                type: string
        '202':
          description: The first round is still open, so there is no verdict yet.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Waiting'
        '304':
          description: Unchanged since that ETag.
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '404':
          $ref: '#/components/responses/404'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
    delete:
      tags:
      - sessions
      summary: Delete Session
      description: Delete a session, with its outcome.
      operationId: delete_session
      security:
      - key:
        - admin
      - {}
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - q-17
          title: Id
      responses:
        '204':
          description: Successful Response
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '404':
          $ref: '#/components/responses/404'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
  /v1/sessions/{id}/settings:
    get:
      tags:
      - sessions
      summary: Get Settings
      description: Return the settings that the first round or agent fixed. A client needs them to reduce its agent's
        output.
      operationId: get_settings
      security:
      - key:
        - read
      - {}
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - q-17
          title: Id
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SessionSettings'
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '404':
          $ref: '#/components/responses/404'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
  /v1/sessions/{id}/gate:
    get:
      tags:
      - sessions
      summary: Gate
      description: Say whether the latest round passes the gate, with any minimums given here in place of the session's.
      operationId: gate
      security:
      - key:
        - read
      - {}
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - q-17
          title: Id
      - name: min_support
        in: query
        required: false
        schema:
          anyOf:
          - type: number
            maximum: 1
            minimum: 0
          - const: 'null'
            type: string
          - type: 'null'
          description: Replaces the session's minimum; `null` removes it.
          title: Min Support
        description: Replaces the session's minimum; `null` removes it.
      - name: min_confidence
        in: query
        required: false
        schema:
          anyOf:
          - type: number
            maximum: 1
            minimum: 0
          - const: 'null'
            type: string
          - type: 'null'
          description: Replaces the session's minimum; `null` removes it.
          title: Min Confidence
        description: Replaces the session's minimum; `null` removes it.
      - name: min_probability
        in: query
        required: false
        schema:
          anyOf:
          - type: number
            maximum: 1
            minimum: 0
          - const: 'null'
            type: string
          - type: 'null'
          description: Replaces the session's minimum; `null` removes it.
          title: Min Probability
        description: Replaces the session's minimum; `null` removes it.
      - name: answer
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: Fails the gate unless it is the leading answer.
          title: Answer
        description: Fails the gate unless it is the leading answer.
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/GateVerdict'
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '404':
          $ref: '#/components/responses/404'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
  /v1/sessions/{id}/ask:
    post:
      tags:
      - panels
      summary: Ask
      description: Name the members to call next, also for a session that has not begun. Nothing is stored.
      operationId: ask
      security:
      - key:
        - read
      - {}
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - q-17
          title: Id
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/NextStep'
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '408':
          $ref: '#/components/responses/408'
        '409':
          $ref: '#/components/responses/409'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AskInput'
            examples: {}
  /v1/profiles/{name}/plan:
    get:
      tags:
      - panels
      summary: Get Plan
      description: List the steps in which a new session of this profile asks the panel, unless it is audited.
      operationId: get_plan
      security:
      - key:
        - read
      - {}
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - strict
          title: Name
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PlanView'
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '404':
          $ref: '#/components/responses/404'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
  /v1/sessions/{id}/outcome:
    put:
      tags:
      - outcomes
      summary: Put Outcome
      description: Record the right answer, or a judgement of one answer. A model's outcome never replaces another
        source's.
      operationId: put_outcome
      security:
      - key:
        - write
      - {}
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - q-17
          title: Id
      - name: if-match
        in: header
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: An ETag. If the tag has changed, this is a 412.
          title: If-Match
        description: An ETag. If the tag has changed, this is a 412.
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SessionView'
          headers:
            ETag:
              description: The session's tag after this write.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '404':
          $ref: '#/components/responses/404'
        '408':
          $ref: '#/components/responses/408'
        '412':
          $ref: '#/components/responses/412'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/OutcomeInput'
            examples:
              gold:
                value:
                  gold: B
              judgement:
                value:
                  answer: C
                  correct: false
    delete:
      tags:
      - outcomes
      summary: Withdraw Outcome
      description: Withdraw the outcome, which stays in `outcomes`. The session returns to the review queue.
      operationId: withdraw_outcome
      security:
      - key:
        - write
      - {}
      parameters:
      - name: id
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - q-17
          title: Id
      - name: if-match
        in: header
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: An ETag. If the tag has changed, this is a 412.
          title: If-Match
        description: An ETag. If the tag has changed, this is a 412.
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SessionView'
          headers:
            ETag:
              description: The session's tag after this write.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '404':
          $ref: '#/components/responses/404'
        '412':
          $ref: '#/components/responses/412'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
  /v1/events:
    get:
      tags:
      - events
      summary: List Events
      description: Return the events after `cursor`, or from the oldest that is kept. With `wait`, wait for the
        first.
      operationId: list_events
      security:
      - key:
        - read
      - {}
      parameters:
      - name: wait
        in: query
        required: false
        schema:
          type: number
          maximum: 60
          minimum: 0
          description: The most seconds to wait.
          default: 0
          title: Wait
        description: The most seconds to wait.
      - name: cursor
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            minLength: 1
            maxLength: 1000
          - type: 'null'
          description: An earlier page's `next`.
          title: Cursor
        description: An earlier page's `next`.
      - name: limit
        in: query
        required: false
        schema:
          type: integer
          maximum: 1000
          minimum: 1
          default: 100
          title: Limit
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/EventPage'
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '404':
          $ref: '#/components/responses/404'
        '410':
          $ref: '#/components/responses/410'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
  /v1/score:
    post:
      tags:
      - debate logs
      summary: Score
      description: Return every verdict of one whole debate in the log format. Nothing is stored.
      operationId: score
      requestBody:
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DebateInput'
            examples:
              debate:
                value:
                  id: q-17
                  rounds:
                  - agents:
                    - answer: B
                      entropy: 0.3
                    - answer: B
                      entropy: 0.3
                    - answer: C
                      entropy: 0.3
                  - agents:
                    - answer: B
                      entropy: 0.3
                    - answer: B
                      entropy: 0.3
                    - answer: B
                      entropy: 0.3
        required: true
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Scored'
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
      security:
      - key:
        - read
      - {}
  /v1/export:
    get:
      tags:
      - debate logs
      summary: Export
      description: Stream sessions as a debate log, newest first. If the store fails part-way, the connection is
        broken off.
      operationId: export
      security:
      - key:
        - read
      - {}
      parameters:
      - name: action
        in: query
        required: false
        schema:
          anyOf:
          - enum:
            - continue
            - stop
            - escalate
            type: string
          - type: 'null'
          description: The decision's action; `continue` while there is none.
          title: Action
        description: The decision's action; `continue` while there is none.
      - name: profile
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            pattern: ^[A-Za-z0-9._:-]{1,128}$
          - type: 'null'
          title: Profile
      - name: labelled
        in: query
        required: false
        schema:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Labelled
      - name: audited
        in: query
        required: false
        schema:
          anyOf:
          - type: boolean
          - type: 'null'
          title: Audited
      - name: since
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: Begun at or after this ISO 8601 date or time; UTC by default.
          title: Since
        description: Begun at or after this ISO 8601 date or time; UTC by default.
      - name: profile_version
        in: query
        required: false
        schema:
          anyOf:
          - type: integer
            maximum: 2147483647
            minimum: 0
          - type: 'null'
          description: Needs `profile`.
          title: Profile Version
        description: Needs `profile`.
      - name: id_prefix
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            pattern: ^[A-Za-z0-9._:-]{1,128}$
          - type: 'null'
          description: Matches are listed in the order of their ids.
          title: Id Prefix
        description: Matches are listed in the order of their ids.
      - name: label_counts
        in: query
        required: false
        schema:
          anyOf:
          - type: boolean
          - type: 'null'
          description: Whether a label would count towards a certificate.
          title: Label Counts
        description: Whether a label would count towards a certificate.
      responses:
        '200':
          description: Successful Response
          content:
            application/x-ndjson:
              schema:
                type: string
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
  /v1/profiles:
    get:
      tags:
      - profiles
      summary: List Profiles
      description: List the latest version of every profile.
      operationId: list_profiles
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ProfileList'
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
      security:
      - key:
        - read
      - {}
  /v1/profiles/{name}:
    get:
      tags:
      - profiles
      summary: Get Profile
      description: Return a profile's latest version, or an older one. Until it is first put, `default` is an empty
        version 0.
      operationId: get_profile
      security:
      - key:
        - read
      - {}
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - strict
          title: Name
      - name: version
        in: query
        required: false
        schema:
          anyOf:
          - type: integer
            maximum: 2147483647
            minimum: 0
          - type: 'null'
          description: The default is the latest.
          title: Version
        description: The default is the latest.
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Profile'
          headers:
            ETag:
              description: The version's tag, for `If-Match`.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '404':
          $ref: '#/components/responses/404'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
    put:
      tags:
      - profiles
      summary: Put Profile
      description: Add a version, which replaces the whole of the profile for new sessions.
      operationId: put_profile
      security:
      - key:
        - admin
      - {}
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - strict
          title: Name
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Profile'
          headers:
            ETag:
              description: The version's tag, for `If-Match`.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '408':
          $ref: '#/components/responses/408'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Profile'
            examples:
              strict:
                value:
                  answer_kind: choice
                  min_support: 0.9
                  audit_rate: 0.05
    patch:
      tags:
      - profiles
      summary: Patch Profile
      description: Add a version that is the latest with these changes (RFC 7396). Null returns a setting to its
        default.
      operationId: patch_profile
      security:
      - key:
        - admin
      - {}
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - strict
          title: Name
      - name: if-match
        in: header
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: An ETag. If the tag has changed, this is a 412.
          title: If-Match
        description: An ETag. If the tag has changed, this is a 412.
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Profile'
          headers:
            ETag:
              description: The version's tag, for `If-Match`.
              schema:
                type: string
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '404':
          $ref: '#/components/responses/404'
        '408':
          $ref: '#/components/responses/408'
        '412':
          $ref: '#/components/responses/412'
        '413':
          $ref: '#/components/responses/413'
        '415':
          $ref: '#/components/responses/415'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Profile'
            examples:
              strict:
                value:
                  answer_kind: choice
                  min_support: 0.9
                  audit_rate: 0.05
  /v1/profiles/{name}/promise:
    get:
      tags:
      - profiles
      summary: Get Promise
      description: Say whether a certificate is in force, what the labels show, and how many more are needed.
      operationId: get_promise
      security:
      - key:
        - read
      - {}
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - strict
          title: Name
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/PromiseView'
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '404':
          $ref: '#/components/responses/404'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
  /v1/profiles/{name}/promise/audits:
    get:
      tags:
      - profiles
      summary: List Audits
      description: Return the records of the profile's audited sessions, which outlive them. Their layout is internal.
      operationId: list_audits
      security:
      - key:
        - read
      - {}
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - strict
          title: Name
      - name: cursor
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            pattern: ^[0-9]{1,16}(\.[0-9]{1,16}){0,31}$
          - type: 'null'
          description: An earlier page's `next`.
          title: Cursor
        description: An earlier page's `next`.
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AuditExport'
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
  /v1/profiles/{name}/report:
    get:
      tags:
      - profiles
      summary: Get Report
      description: Say what a profile accepted, escalated, spent and saved in a period, by day and by segment.
      operationId: get_report
      security:
      - key:
        - read
      - {}
      parameters:
      - name: name
        in: path
        required: true
        schema:
          type: string
          pattern: ^[A-Za-z0-9._:-]{1,128}$
          examples:
          - strict
          title: Name
      - name: since
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: The first day, in UTC. The default gives seven days.
          title: Since
        description: The first day, in UTC. The default gives seven days.
      - name: until
        in: query
        required: false
        schema:
          anyOf:
          - type: string
          - type: 'null'
          description: The last day, in UTC. The default is today.
          title: Until
        description: The last day, in UTC. The default is today.
      - name: segment
        in: query
        required: false
        schema:
          anyOf:
          - type: string
            maxLength: 64
          - type: 'null'
          description: Only this segment's sessions.
          title: Segment
        description: Only this segment's sessions.
      responses:
        '200':
          description: Done.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Report'
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
        '404':
          $ref: '#/components/responses/404'
        '422':
          $ref: '#/components/responses/422'
        '429':
          $ref: '#/components/responses/429'
        '503':
          $ref: '#/components/responses/503'
  /healthz:
    get:
      tags:
      - monitoring
      summary: Healthz
      description: Answer while the process is alive.
      operationId: healthz
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
  /readyz:
    get:
      tags:
      - monitoring
      summary: Readyz
      description: Answer while the store does.
      operationId: readyz
      responses:
        '200':
          description: Successful Response
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Health'
        '503':
          $ref: '#/components/responses/503'
  /metrics:
    get:
      tags:
      - monitoring
      summary: Metrics
      description: Return Prometheus metrics, summed over this service's workers. With keys set, send the metrics
        key.
      operationId: metrics
      responses:
        '200':
          description: Successful Response
          content:
            text/plain:
              schema:
                type: string
        '401':
          $ref: '#/components/responses/401'
        '403':
          $ref: '#/components/responses/403'
components:
  securitySchemes:
    key:
      type: http
      description: An API key. The scope is the least role that the key must have.
      scheme: bearer
  responses:
    '401':
      description: No valid key was sent.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    '403':
      description: The key's role is too low, or, with no keys set, the Host is not allowed.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    '404':
      description: There is no such session, round, profile or version, or the event feed is off.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    '408':
      description: The body came too slowly.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    '409':
      description: The round does not follow from what is stored. `code` says why, and `expected_round` is the next
        round.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    '410':
      description: The cursor is older than the oldest event that is kept.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    '412':
      description: The session has changed since the ETag in If-Match.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    '413':
      description: The body is too large.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    '415':
      description: The body is not `application/json`, plain or in gzip.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    '422':
      description: A field or parameter is wrong; `pointer` names it. Nothing was changed.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
    '429':
      description: The tenant is over a limit. Send the request again after `Retry-After`.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
      headers:
        Retry-After:
          schema:
            type: integer
    '503':
      description: The store is unavailable or the worker is full. Send the request again after `Retry-After`.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
      headers:
        Retry-After:
          schema:
            type: integer
  schemas:
    AgentInput:
      title: AgentInput
      description: 'One agent''s output. `answer` wins over `text` over `response`; `entropy` over `logprobs` over
        it too.


        A caller that has read the reply itself can also say how `answer` was found (`found_by`), in which words

        (`answer_text`), with what `warnings`, and the fewest and the most `alternatives` that a token listed.


        `usage_share` is for a choice that is sent apart from the others of its response: its index, and their number.

        Agents with the same `response_digest` have copies of one response, and only the first of them votes.'
      type: object
      properties:
        agent:
          anyOf:
          - type: string
            maxLength: 256
          - type: integer
            minimum: 0
            maximum: 2147483647
          - type: 'null'
          default: null
        response:
          type:
          - object
          - array
          - 'null'
          description: The provider's response unmodified, or the list of a stream's chunks.
        text:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        answer:
          type:
          - string
          - number
          - boolean
          - object
          - array
          - 'null'
        logprobs:
          type:
          - object
          - array
          - 'null'
          description: A list of alternatives' logprobs for each token, or the provider's logprobs object.
        entropy:
          anyOf:
          - type: number
            minimum: 0
            maximum: 10000
          - type: 'null'
        error:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        model:
          anyOf:
          - type: string
            maxLength: 256
          - type: 'null'
          default: null
        mean_logprob:
          anyOf:
          - type: number
            minimum: -10000
            maximum: 0.001
          - type: 'null'
          default: null
        tokens:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 2147483647
          - type: 'null'
          default: null
        entropy_source:
          anyOf:
          - enum:
            - given
            - surprisal
            - top_k
          - type: 'null'
          default: null
        answer_logprob:
          anyOf:
          - type: number
            minimum: -1000000000.0
            maximum: 0.001
          - type: 'null'
          default: null
        signals:
          anyOf:
          - type: object
            propertyNames:
              maxLength: 64
              minLength: 1
            additionalProperties:
              type: number
              minimum: -1000000000000.0
              maximum: 1000000000000.0
            maxProperties: 8
          - type: 'null'
          default: null
        found_by:
          anyOf:
          - enum:
            - cue
            - field
            - given
            - guess
            - option
            - pattern
          - type: 'null'
          default: null
        answer_text:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        warnings:
          anyOf:
          - type: array
            items:
              $ref: '#/components/schemas/AgentWarning'
            maxItems: 10
          - type: 'null'
          default: null
        alternatives:
          anyOf:
          - type: array
            minItems: 2
            maxItems: 2
            prefixItems:
            - type: integer
              minimum: 0
              maximum: 2147483647
            - type: integer
              minimum: 0
              maximum: 2147483647
            items: false
          - type: 'null'
          default: null
        input_tokens:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 2147483647
          - type: 'null'
          default: null
        output_tokens:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 2147483647
          - type: 'null'
          default: null
        cost:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1000000
          - type: 'null'
          default: null
        usage_share:
          anyOf:
          - type: array
            minItems: 2
            maxItems: 2
            prefixItems:
            - type: integer
              minimum: 0
              maximum: 2147483647
            - type: integer
              minimum: 1
              maximum: 64
            items: false
          - type: 'null'
          default: null
        response_digest:
          anyOf:
          - type: string
            maxLength: 64
          - type: 'null'
          default: null
      required: []
      additionalProperties: false
    AgentVerdict:
      title: AgentVerdict
      description: What was read from one agent. `cost` is in US dollars, and null if it is unknown.
      type: object
      properties:
        agent:
          type: string
        answer:
          anyOf:
          - type: string
          - type: 'null'
        entropy:
          anyOf:
          - type: number
          - type: 'null'
        entropy_source:
          anyOf:
          - enum:
            - given
            - surprisal
            - top_k
          - type: 'null'
        tokens:
          anyOf:
          - type: integer
          - type: 'null'
        mean_logprob:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        model:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        error:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        found_by:
          anyOf:
          - enum:
            - cue
            - field
            - given
            - guess
            - option
            - pattern
          - type: 'null'
          default: null
        answer_logprob:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        signals:
          anyOf:
          - type: object
            additionalProperties:
              type: number
          - type: 'null'
          default: null
        input_tokens:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        output_tokens:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        cost:
          anyOf:
          - type: number
          - type: 'null'
          default: null
      required:
      - agent
      - answer
      - entropy
      - entropy_source
      - tokens
    AgentWarning:
      title: AgentWarning
      description: A warning that the caller got when it read the agent's reply.
      type: object
      properties:
        code:
          enum:
          - agent_error
          - empty_completion
          - low_coverage
          - no_answer
          - no_logprobs
          - odd_logprobs
          - provider_error
          - refusal
          - surprisal
          - truncated
        detail:
          type: string
          maxLength: 256
          default: ''
      required:
      - code
      additionalProperties: false
    AskInput:
      title: AskInput
      description: The settings that the session's rounds are sent with.
      type: object
      properties:
        settings:
          anyOf:
          - $ref: '#/components/schemas/SessionOptions'
          - type: 'null'
          default: null
      required: []
      additionalProperties: false
    AuditExport:
      title: AuditExport
      description: Some of a profile's audits, as `saucepan calibrate` reads them. `next` is null after the last.
      type: object
      properties:
        audits:
          type: array
        next:
          anyOf:
          - type: string
          - type: 'null'
      required:
      - audits
      - next
    Bounds:
      title: Bounds
      description: A round accepts from the probability `accept`, or never if that is null, and escalates below
        `give_up`.
      type: object
      properties:
        accept:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1
          - type: 'null'
        give_up:
          type: number
          minimum: 0
          maximum: 1
      required:
      - accept
      - give_up
      additionalProperties: false
    Calibration:
      title: Calibration
      description: 'Turns the leader''s scores into the chance that it is right. `curves[0]` is round 1''s.


        A panel has a `plan` in place of curves, and the plan''s weights also choose the leader.'
      type: object
      properties:
        curves:
          type: array
          items:
            $ref: '#/components/schemas/Curve'
          maxItems: 100
        fitted_on:
          $ref: '#/components/schemas/FittedOn'
        certificate:
          anyOf:
          - $ref: '#/components/schemas/Certificate'
          - type: 'null'
          default: null
        format:
          enum:
          - 1
          default: 1
        plan:
          $ref: '#/components/schemas/Plan'
      required:
      - curves
      - fitted_on
      additionalProperties: false
    Certificate:
      title: Certificate
      description: 'With probability `confidence`, at most `target_error` of the answers that this gate accepts
        are wrong.


        `bounds` says when the rounds before the last end the session. A debate accepts at `min_probability` in
        each.'
      type: object
      properties:
        target_error:
          type: number
          minimum: 0
          maximum: 1
        confidence:
          type: number
          minimum: 0
          maximum: 1
        min_probability:
          type: number
          minimum: 0
          maximum: 1
        min_rounds:
          type: integer
          minimum: 1
          maximum: 100
        max_rounds:
          type: integer
          minimum: 1
          maximum: 100
        debates:
          type: integer
          minimum: 0
          maximum: 2147483647
        accepted:
          type: integer
          minimum: 0
          maximum: 2147483647
        wrong:
          type: integer
          minimum: 0
          maximum: 2147483647
        bounds:
          type: array
          items:
            $ref: '#/components/schemas/Bounds'
          maxItems: 100
          default: []
      required:
      - target_error
      - confidence
      - min_probability
      - min_rounds
      - max_rounds
      - debates
      - accepted
      - wrong
      additionalProperties: false
    Check:
      title: Check
      description: A check that failed. For `tie`, `value` is how many answers share the lead.
      type: object
      properties:
        check:
          enum:
          - answer
          - guessed
          - labelled_wrong
          - min_confidence
          - min_probability
          - min_rounds
          - min_support
          - min_votes
          - open_round
          - promise_withdrawn
          - tie
          - unasked
          - uncertified
          - unchecked
        value:
          anyOf:
          - type: integer
          - type: number
          - type: string
          - type: 'null'
        minimum:
          anyOf:
          - type: integer
          - type: number
          - type: 'null'
      required:
      - check
      - value
      - minimum
    Curve:
      title: Curve
      description: 'One round''s logistic model: probability = σ(intercept + Σ weight × input).


        `means` has each input''s mean in the debates that were fitted on. It serves only to explain a probability.'
      type: object
      properties:
        intercept:
          type: number
          minimum: -1000000000000.0
          maximum: 1000000000000.0
        weights:
          type: object
          propertyNames:
            maxLength: 300
            pattern: ^(confidence|support|switches|entropy|conviction|(signal|with|against|with_nines|against_nines):[\s\S]+)$
          additionalProperties:
            type: number
            minimum: -1000000000000.0
            maximum: 1000000000000.0
          maxProperties: 512
        debates:
          type: integer
          minimum: 0
          maximum: 2147483647
          default: 0
        pooled:
          type: boolean
          default: false
        means:
          type: object
          propertyNames:
            maxLength: 300
            pattern: ^(confidence|support|switches|entropy|conviction|(signal|with|against|with_nines|against_nines):[\s\S]+)$
          additionalProperties:
            type: number
            minimum: -1000000000000.0
            maximum: 1000000000000.0
          maxProperties: 512
      required:
      - intercept
      - weights
      additionalProperties: false
    DayFigures:
      title: DayFigures
      description: The sessions that began on one day, in UTC.
      type: object
      properties:
        sessions:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        accepted:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        escalated:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        checked:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        wrong:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        error:
          anyOf:
          - type: array
            minItems: 2
            maxItems: 2
            prefixItems:
            - type: number
            - type: number
            items: false
          - type: 'null'
          default: null
        calls:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        calls_saved:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        cost:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        cost_saved:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        known_cost:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        unpriced_calls:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        day:
          type: string
          format: date
      required:
      - day
    DebateInput:
      title: DebateInput
      description: 'One line of a debate log.


        An export adds `audited`, `cut_short`, the `rules` that made the session''s votes, and its `calibration`
        and

        `target_error`. It sets `matched` where matching the answers could not be repeated.'
      type: object
      properties:
        gold:
          type:
          - string
          - number
          - boolean
          - object
          - array
          - 'null'
        answer:
          type:
          - string
          - number
          - boolean
          - object
          - array
          - 'null'
        correct:
          anyOf:
          - type: boolean
          - type: 'null'
          default: null
        source:
          enum:
          - model
          - person
          - rule
          default: person
        by:
          anyOf:
          - type: string
            maxLength: 256
          - type: 'null'
          default: null
        note:
          anyOf:
          - type: string
            maxLength: 2000
          - type: 'null'
          default: null
        also_right:
          type: array
          items:
            type:
            - string
            - number
            - boolean
            - object
            - array
            - 'null'
        rounds:
          type: array
          items:
            $ref: '#/components/schemas/LoggedRound'
          maxItems: 100
          minItems: 1
        id:
          anyOf:
          - type: string
            maxLength: 256
          - type: integer
          - type: 'null'
          default: null
        group:
          anyOf:
          - type: string
            maxLength: 256
          - type: integer
          - type: 'null'
          default: null
        settings:
          anyOf:
          - $ref: '#/components/schemas/SessionOptions'
          - type: 'null'
          default: null
        audited:
          type: boolean
          default: false
        cut_short:
          type: boolean
          default: false
        calibration:
          anyOf:
          - $ref: '#/components/schemas/Calibration'
          - type: 'null'
          default: null
        target_error:
          anyOf:
          - type: number
            exclusiveMinimum: 0
            exclusiveMaximum: 1
          - type: 'null'
          default: null
        question:
          anyOf:
          - type: string
            maxLength: 8000
          - type: 'null'
          default: null
        rules:
          type: integer
          default: 3
        matched:
          type: boolean
          default: false
      required:
      - rounds
      additionalProperties: false
    Decision:
      title: Decision
      description: 'The first advice other than `continue`: what obeying Saucepan would have done.'
      type: object
      properties:
        round:
          type: integer
        action:
          enum:
          - continue
          - escalate
          - stop
        answer:
          anyOf:
          - type: string
          - type: 'null'
      required:
      - round
      - action
      - answer
    EventPage:
      title: EventPage
      description: Events, oldest first. Pass `next` as `cursor` to resume with nothing missed or repeated.
      type: object
      properties:
        events:
          type: array
          items:
            $ref: '#/components/schemas/FeedEvent'
        next:
          type: string
      required:
      - events
      - next
    FeedEvent:
      title: FeedEvent
      description: 'An event. `data` has `redacted: true`, and no answers or metadata, once its session is no longer
        stored.'
      type: object
      properties:
        id:
          type: string
        type:
          type: string
        at:
          type: string
        session:
          anyOf:
          - type: string
          - type: 'null'
        profile:
          type: string
        data:
          anyOf:
          - type: object
          - type: 'null'
      required:
      - id
      - type
      - at
      - session
      - profile
      - data
    Figures:
      title: Figures
      description: 'What some sessions came to. Every figure is null for a period in which nothing was being counted.


        `checked` counts the accepted answers that were audited and labelled by a person or a rule. `error` is the
        interval

        of the share of them that is wrong. `cost` and `cost_saved` are in US dollars, and null if any call''s cost
        is

        unknown. `known_cost` is that of all calls but the `unpriced_calls`.'
      type: object
      properties:
        sessions:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        accepted:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        escalated:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        checked:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        wrong:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        error:
          anyOf:
          - type: array
            minItems: 2
            maxItems: 2
            prefixItems:
            - type: number
            - type: number
            items: false
          - type: 'null'
          default: null
        calls:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        calls_saved:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        cost:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        cost_saved:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        known_cost:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        unpriced_calls:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
      required: []
    Filter:
      title: Filter
      description: The filter's four parameters.
      type: object
      properties:
        lambda:
          type: number
          exclusiveMinimum: 0
          exclusiveMaximum: 1
        q:
          type: number
          minimum: 1.0e-09
          maximum: 1000
        mu0:
          type: number
          minimum: 0
          maximum: 1
        v0:
          type: number
          minimum: 1.0e-09
          maximum: 1000
      required:
      - lambda
      - q
      - mu0
      - v0
      additionalProperties: false
    FilterOptions:
      title: FilterOptions
      description: Any of the filter's parameters; the rest come from the protocol's preset.
      type: object
      properties:
        lambda:
          type: number
          exclusiveMinimum: 0
          exclusiveMaximum: 1
        q:
          type: number
          minimum: 1.0e-09
          maximum: 1000
        mu0:
          type: number
          minimum: 0
          maximum: 1
        v0:
          type: number
          minimum: 1.0e-09
          maximum: 1000
      required: []
      additionalProperties: false
    FittedOn:
      title: FittedOn
      description: 'The debates that a calibration has seen, and their settings. It says nothing of others.


        `options_vary` means that each question had its own `answer_options`, so any options fit.'
      type: object
      properties:
        answer_kind:
          enum:
          - auto
          - choice
          - json
          - math
          - meaning
          - number
          - text
        top_k:
          anyOf:
          - type: integer
            minimum: 2
            maximum: 1000000
          - type: 'null'
        answer_fields:
          anyOf:
          - type: array
            items:
              type: string
              maxLength: 1000
              minLength: 1
            maxItems: 256
            minItems: 1
          - type: 'null'
          default: null
        answer_options:
          anyOf:
          - type: array
            items:
              type: string
              maxLength: 1000
              minLength: 1
            maxItems: 256
            minItems: 1
          - type: object
            propertyNames:
              maxLength: 1000
              minLength: 1
            additionalProperties:
              type: string
              maxLength: 1000
              minLength: 1
            maxProperties: 256
            minProperties: 1
          - type: 'null'
          default: null
        answer_pattern:
          anyOf:
          - type: string
            maxLength: 1000
            minLength: 1
          - type: 'null'
          default: null
        tolerance:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1.0e+300
          - type: 'null'
          default: null
        non_answers:
          anyOf:
          - type: array
            items:
              type: string
              maxLength: 1000
              minLength: 1
            maxItems: 256
          - type: 'null'
          default: null
        matcher:
          enum:
          - model
          - words
          default: words
        protocol:
          enum:
          - debate
          - dylan
          - panel
        filter:
          $ref: '#/components/schemas/Filter'
        agents:
          anyOf:
          - type: array
            items:
              type: string
              maxLength: 256
              minLength: 1
            maxItems: 64
            minItems: 1
          - type: 'null'
          default: null
        assumed_entropy:
          anyOf:
          - type: number
            minimum: 0
            maximum: 10000
          - type: 'null'
        matcher_model:
          anyOf:
          - type: string
            maxLength: 256
          - type: 'null'
          default: null
        models:
          type: array
          items:
            type: array
            items:
              type: string
              maxLength: 256
          maxItems: 256
        team_sizes:
          type: array
          items:
            type: integer
            minimum: 1
            maximum: 64
        entropy_sources:
          type: array
          items:
            enum:
            - assumed
            - given
            - surprisal
            - top_k
        rounds:
          type: integer
          minimum: 1
          maximum: 100
        debates:
          type: integer
          minimum: 0
          maximum: 2147483647
        options_vary:
          type: boolean
          default: false
      required:
      - answer_kind
      - top_k
      - protocol
      - filter
      - assumed_entropy
      - models
      - team_sizes
      - entropy_sources
      - rounds
      - debates
      additionalProperties: false
    Forecast:
      title: Forecast
      description: The share of sessions that a certified gate is expected to accept, once there are so many labels.
      type: object
      properties:
        labels:
          type: integer
        accepted:
          type: number
      required:
      - labels
      - accepted
    Gate:
      title: Gate
      type: object
      properties:
        passed:
          type: boolean
        failed:
          type: array
          items:
            $ref: '#/components/schemas/Check'
      required:
      - passed
      - failed
    GateVerdict:
      title: GateVerdict
      description: The gate, applied to the latest round.
      type: object
      properties:
        session:
          type: string
        round:
          type: integer
        passed:
          type: boolean
        failed:
          type: array
          items:
            $ref: '#/components/schemas/Check'
        answer:
          anyOf:
          - type: string
          - type: 'null'
        confidence:
          type: number
        support:
          type: number
        probability:
          anyOf:
          - type: number
          - type: 'null'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/VerdictWarning'
          default: []
        answer_text:
          anyOf:
          - type: string
          - type: 'null'
          default: null
      required:
      - session
      - round
      - passed
      - failed
      - answer
      - confidence
      - support
      - probability
    Health:
      properties:
        status:
          type: string
          title: Status
          default: ok
      type: object
      title: Health
    LoggedRound:
      title: LoggedRound
      description: A round in a debate log, where `round` may be left out.
      type: object
      properties:
        agents:
          type: array
          items:
            $ref: '#/components/schemas/AgentInput'
          maxItems: 64
          minItems: 1
        round:
          anyOf:
          - type: integer
            minimum: 1
            maximum: 100
          - type: 'null'
          default: null
        settings:
          anyOf:
          - $ref: '#/components/schemas/SessionOptions'
          - type: 'null'
          default: null
        final:
          type: boolean
          default: false
      required:
      - agents
      additionalProperties: false
    Member:
      title: Member
      description: 'One agent of the panel. `models` are those that it answered with, and has null if it named none.


        `cost` is the mean cost of its reply.'
      type: object
      properties:
        models:
          type: array
          items:
            anyOf:
            - type: string
              maxLength: 256
            - type: 'null'
          maxItems: 256
        scales:
          type: array
          items:
            $ref: '#/components/schemas/Scale'
          maxItems: 10
          default: []
        cost:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1000000
          - type: 'null'
          default: null
      required:
      - models
      additionalProperties: false
    NextStep:
      title: NextStep
      description: The names to call for `round`, and the whole panel. `ask` is empty once it is done. A debate
        has neither.
      type: object
      properties:
        session:
          type: string
        round:
          type: integer
        ask:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
        agents:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
        profile_version:
          type: integer
      required:
      - session
      - round
      - ask
      - agents
      - profile_version
    OutcomeInput:
      title: OutcomeInput
      description: 'The right answer as `gold`, or a judgement of one `answer` as `correct` or not.


        Except under `answer_kind: json`, a list as `gold` means that any of its members is right. Under every kind,

        `also_right` lists further right answers.'
      type: object
      properties:
        gold:
          type:
          - string
          - number
          - boolean
          - object
          - array
          - 'null'
        answer:
          type:
          - string
          - number
          - boolean
          - object
          - array
          - 'null'
        correct:
          anyOf:
          - type: boolean
          - type: 'null'
          default: null
        source:
          enum:
          - model
          - person
          - rule
          default: person
        by:
          anyOf:
          - type: string
            maxLength: 256
          - type: 'null'
          default: null
        note:
          anyOf:
          - type: string
            maxLength: 2000
          - type: 'null'
          default: null
        also_right:
          type: array
          items:
            type:
            - string
            - number
            - boolean
            - object
            - array
            - 'null'
      required: []
      additionalProperties: false
    OutcomeView:
      title: OutcomeView
      description: 'An outcome: `gold`, or `answer` with `correct`. A list sent as `gold` continues in `also_right`.


        These are normalised as a verdict''s `answer` is. Where that changed any, `as_given` has them all as they
        were sent.'
      type: object
      properties:
        gold:
          type: string
        answer:
          type: string
        correct:
          type: boolean
        at:
          type: string
        also_right:
          type: array
          items:
            type: string
        source:
          enum:
          - model
          - person
          - rule
          default: person
        by:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        note:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        withdrawn_at:
          type: string
        as_given:
          type: array
          items:
            type: string
      required:
      - at
    Plan:
      title: Plan
      description: '`members` is the whole panel. The steps may leave some of them out.'
      type: object
      properties:
        members:
          type: object
          propertyNames:
            maxLength: 256
          additionalProperties:
            $ref: '#/components/schemas/Member'
          maxProperties: 64
          minProperties: 1
        steps:
          type: array
          items:
            $ref: '#/components/schemas/Step'
          maxItems: 64
          minItems: 1
      required:
      - members
      - steps
      additionalProperties: false
    PlanView:
      title: PlanView
      description: 'The names that each step asks, for as long as a session goes on.


        A calibration adds `shares`, the expected share of sessions that reach each step, and `costs`, the dollars
        that each

        step''s calls cost in such a session.'
      type: object
      properties:
        steps:
          type: array
          items:
            type: array
            items:
              type: string
        shares:
          anyOf:
          - type: array
            items:
              type: number
          - type: 'null'
          default: null
        costs:
          anyOf:
          - type: array
            items:
              anyOf:
              - type: number
              - type: 'null'
          - type: 'null'
          default: null
      required:
      - steps
    Price:
      title: Price
      description: A model's price, in US dollars a million tokens. With no `cached_input`, cached tokens cost as
        `input`.
      type: object
      properties:
        input:
          type: number
          minimum: 0
          maximum: 1000000
        output:
          type: number
          minimum: 0
          maximum: 1000000
        cached_input:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1000000
          - type: 'null'
          default: null
      required:
      - input
      - output
      additionalProperties: false
    Problem:
      title: Problem
      description: What went wrong. Programs should match on `code`; `pointer` is the JSON pointer of a bad field.
      type: object
      properties:
        type:
          type: string
        title:
          type: string
        status:
          type: integer
        code:
          type: string
        detail:
          type: string
        pointer:
          type: string
        expected_round:
          type: integer
        verdict:
          $ref: '#/components/schemas/Verdict'
      required:
      - type
      - title
      - status
      - code
      - detail
    Profile:
      title: Profile
      description: Settings and perhaps a calibration. The service fills in `name`, `version` and `created_at`.
      type: object
      properties:
        answer_kind:
          enum:
          - auto
          - choice
          - json
          - math
          - meaning
          - number
          - text
        top_k:
          anyOf:
          - type: integer
            minimum: 2
            maximum: 1000000
          - type: 'null'
        answer_fields:
          anyOf:
          - type: array
            items:
              type: string
              maxLength: 1000
              minLength: 1
            maxItems: 256
            minItems: 1
          - type: 'null'
        answer_options:
          anyOf:
          - type: array
            items:
              type: string
              maxLength: 1000
              minLength: 1
            maxItems: 256
            minItems: 1
          - type: object
            propertyNames:
              maxLength: 1000
              minLength: 1
            additionalProperties:
              type: string
              maxLength: 1000
              minLength: 1
            maxProperties: 256
            minProperties: 1
          - type: 'null'
        answer_pattern:
          anyOf:
          - type: string
            maxLength: 1000
            minLength: 1
          - type: 'null'
        tolerance:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1.0e+300
          - type: 'null'
        non_answers:
          anyOf:
          - type: array
            items:
              type: string
              maxLength: 1000
              minLength: 1
            maxItems: 256
          - type: 'null'
        question:
          anyOf:
          - type: string
            maxLength: 8000
          - type: 'null'
        matcher:
          enum:
          - model
          - words
        prices:
          anyOf:
          - type: object
            propertyNames:
              maxLength: 256
            additionalProperties:
              $ref: '#/components/schemas/Price'
            maxProperties: 100
          - type: 'null'
        protocol:
          enum:
          - debate
          - dylan
          - panel
        filter:
          anyOf:
          - $ref: '#/components/schemas/FilterOptions'
          - type: 'null'
        team_size:
          anyOf:
          - type: integer
            minimum: 1
            maximum: 64
          - type: 'null'
        agents:
          anyOf:
          - type: array
            items:
              type: string
              maxLength: 256
              minLength: 1
            maxItems: 64
            minItems: 1
          - type: 'null'
        min_rounds:
          type: integer
          minimum: 1
          maximum: 100
        max_rounds:
          type: integer
          minimum: 1
          maximum: 100
        min_support:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1
          - type: 'null'
        min_confidence:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1
          - type: 'null'
        min_probability:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1
          - type: 'null'
        uncalibrated:
          enum:
          - fail
          - skip
        escalation_cost:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1000000
          - type: 'null'
        assumed_entropy:
          anyOf:
          - type: number
            minimum: 0
            maximum: 10000
          - type: 'null'
        matcher_model:
          anyOf:
          - type: string
            maxLength: 256
          - type: 'null'
        audit_rate:
          type: number
          minimum: 0
          maximum: 1
        always_audit:
          type: boolean
        retention:
          $ref: '#/components/schemas/RetentionOptions'
        group:
          anyOf:
          - type: string
            maxLength: 256
          - type: 'null'
        segment:
          anyOf:
          - type: string
            maxLength: 64
            minLength: 1
          - type: 'null'
        metadata:
          anyOf:
          - type: object
          - type: 'null'
        round_seconds:
          type: number
          exclusiveMinimum: 0
          maximum: 86400
        target_error:
          anyOf:
          - type: number
            exclusiveMinimum: 0
            exclusiveMaximum: 1
          - type: 'null'
        calibration:
          anyOf:
          - $ref: '#/components/schemas/Calibration'
          - type: 'null'
          default: null
        name:
          type: string
        version:
          type: integer
        created_at:
          type: string
      required: []
      additionalProperties: false
    ProfileList:
      title: ProfileList
      type: object
      properties:
        profiles:
          type: array
          items:
            $ref: '#/components/schemas/Profile'
      required:
      - profiles
    PromiseView:
      title: PromiseView
      description: 'A profile''s promise.


        `labels` counts the labels that a checkpoint can use, or without a `target_error` in the profile, the labels
        of the

        answers that its certificate accepted. `wrong` of `checked` answers were wrong, and `error` is a 95% interval
        for

        that share which stays valid however often it is read. They are the answers that the certificate in

        `certified_version` accepted, while it is in force and from its break until the next label. Otherwise they
        are all

        the labelled answers. `unlabelled` counts the audited sessions that lack a label. `labels_needed` estimates
        how many

        more labels a certificate takes. It is null while a certificate holds, or if more labels are unlikely to
        give one.'
      type: object
      properties:
        state:
          enum:
          - broken
          - collecting
          - holding
          - none
          - unwatched
        target_error:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        labels:
          type: integer
          default: 0
        wrong:
          type: integer
          default: 0
        error:
          type:
          - array
          - 'null'
          items:
            type: number
          minItems: 2
          maxItems: 2
        labels_needed:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        message:
          type: string
          default: ''
        checked:
          type: integer
          default: 0
        unlabelled:
          type: integer
          default: 0
        next_checkpoint:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        since:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        certified_version:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        audit_rate:
          type: number
          default: 0.0
        forecast:
          type: array
          items:
            $ref: '#/components/schemas/Forecast'
          default: []
        reachable_error:
          anyOf:
          - type: number
          - type: 'null'
          default: null
      required:
      - state
    Report:
      title: Report
      description: 'What a profile did from `since` to `until`, both included.


        Sessions that began before `counted_since` are in no figure, and `days` leaves out the days before it.

        `other_segments` has the sessions of segments past the limit. `message` says if either applies.'
      type: object
      properties:
        sessions:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        accepted:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        escalated:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        checked:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        wrong:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        error:
          anyOf:
          - type: array
            minItems: 2
            maxItems: 2
            prefixItems:
            - type: number
            - type: number
            items: false
          - type: 'null'
          default: null
        calls:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        calls_saved:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        cost:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        cost_saved:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        known_cost:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        unpriced_calls:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        profile:
          type: string
        since:
          type: string
          format: date
        until:
          type: string
          format: date
        segment:
          anyOf:
          - type: string
          - type: 'null'
        counted_since:
          type: string
        days:
          type: array
          items:
            $ref: '#/components/schemas/DayFigures'
          default: []
        segments:
          type: array
          items:
            $ref: '#/components/schemas/SegmentFigures'
          default: []
        other_segments:
          anyOf:
          - $ref: '#/components/schemas/Figures'
          - type: 'null'
          default: null
        message:
          type: string
          default: ''
      required:
      - profile
      - since
      - until
      - segment
      - counted_since
    Retention:
      title: Retention
      description: 'Days that a session is kept after it last changed: any; escalated or audited; labelled.'
      type: object
      properties:
        days:
          type: number
          default: 7.0
        review_days:
          type: number
          default: 30.0
        labelled_days:
          type: number
          default: 365.0
      required: []
    RetentionOptions:
      title: RetentionOptions
      type: object
      properties:
        days:
          type: number
          exclusiveMinimum: 0
          maximum: 36500
        review_days:
          type: number
          exclusiveMinimum: 0
          maximum: 36500
        labelled_days:
          type: number
          exclusiveMinimum: 0
          maximum: 36500
      required: []
      additionalProperties: false
    RoundInput:
      title: RoundInput
      description: What the agents said in one round. `final` means that no more rounds will be run.
      type: object
      properties:
        round:
          type: integer
          minimum: 1
          maximum: 100
        agents:
          type: array
          items:
            $ref: '#/components/schemas/AgentInput'
          maxItems: 64
          minItems: 1
        settings:
          anyOf:
          - $ref: '#/components/schemas/SessionOptions'
          - type: 'null'
          default: null
        final:
          type: boolean
          default: false
      required:
      - round
      - agents
      additionalProperties: false
    Scale:
      title: Scale
      description: 'Maps one member''s sureness to a score that is comparable between members, by linear interpolation.


        `optional` means that the member sometimes left it out in the fitting part. A vote without it gets the lowest
        score.'
      type: object
      properties:
        source:
          type: string
          maxLength: 300
          pattern: ^(answer_logprob|output_tokens|signal:[\s\S]+)$
        values:
          type: array
          items:
            type: number
            minimum: -1000000000000.0
            maximum: 1000000000000.0
          maxItems: 16
          minItems: 2
        scores:
          type: array
          items:
            type: number
            minimum: -1000000000000.0
            maximum: 1000000000000.0
          maxItems: 16
          minItems: 2
        optional:
          type: boolean
          default: false
      required:
      - source
      - values
      - scores
      additionalProperties: false
    Scored:
      title: Scored
      description: A whole debate's verdicts.
      type: object
      properties:
        rounds:
          type: array
          items:
            $ref: '#/components/schemas/Verdict'
      required:
      - rounds
    SegmentFigures:
      title: SegmentFigures
      description: The sessions of one segment. `segment` is null for those that named none.
      type: object
      properties:
        sessions:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        accepted:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        escalated:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        checked:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        wrong:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        error:
          anyOf:
          - type: array
            minItems: 2
            maxItems: 2
            prefixItems:
            - type: number
            - type: number
            items: false
          - type: 'null'
          default: null
        calls:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        calls_saved:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        cost:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        cost_saved:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        known_cost:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        unpriced_calls:
          anyOf:
          - type: integer
          - type: 'null'
          default: null
        segment:
          anyOf:
          - type: string
          - type: 'null'
      required:
      - segment
    SessionOptions:
      title: SessionOptions
      description: A session's own settings, which override its profile's. Round 1 fixes them.
      type: object
      properties:
        answer_kind:
          enum:
          - auto
          - choice
          - json
          - math
          - meaning
          - number
          - text
        top_k:
          anyOf:
          - type: integer
            minimum: 2
            maximum: 1000000
          - type: 'null'
        answer_fields:
          anyOf:
          - type: array
            items:
              type: string
              maxLength: 1000
              minLength: 1
            maxItems: 256
            minItems: 1
          - type: 'null'
        answer_options:
          anyOf:
          - type: array
            items:
              type: string
              maxLength: 1000
              minLength: 1
            maxItems: 256
            minItems: 1
          - type: object
            propertyNames:
              maxLength: 1000
              minLength: 1
            additionalProperties:
              type: string
              maxLength: 1000
              minLength: 1
            maxProperties: 256
            minProperties: 1
          - type: 'null'
        answer_pattern:
          anyOf:
          - type: string
            maxLength: 1000
            minLength: 1
          - type: 'null'
        tolerance:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1.0e+300
          - type: 'null'
        non_answers:
          anyOf:
          - type: array
            items:
              type: string
              maxLength: 1000
              minLength: 1
            maxItems: 256
          - type: 'null'
        question:
          anyOf:
          - type: string
            maxLength: 8000
          - type: 'null'
        matcher:
          enum:
          - model
          - words
        prices:
          anyOf:
          - type: object
            propertyNames:
              maxLength: 256
            additionalProperties:
              $ref: '#/components/schemas/Price'
            maxProperties: 100
          - type: 'null'
        protocol:
          enum:
          - debate
          - dylan
          - panel
        filter:
          anyOf:
          - $ref: '#/components/schemas/FilterOptions'
          - type: 'null'
        team_size:
          anyOf:
          - type: integer
            minimum: 1
            maximum: 64
          - type: 'null'
        agents:
          anyOf:
          - type: array
            items:
              type: string
              maxLength: 256
              minLength: 1
            maxItems: 64
            minItems: 1
          - type: 'null'
        min_rounds:
          type: integer
          minimum: 1
          maximum: 100
        max_rounds:
          type: integer
          minimum: 1
          maximum: 100
        min_support:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1
          - type: 'null'
        min_confidence:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1
          - type: 'null'
        min_probability:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1
          - type: 'null'
        uncalibrated:
          enum:
          - fail
          - skip
        escalation_cost:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1000000
          - type: 'null'
        assumed_entropy:
          anyOf:
          - type: number
            minimum: 0
            maximum: 10000
          - type: 'null'
        matcher_model:
          anyOf:
          - type: string
            maxLength: 256
          - type: 'null'
        audit_rate:
          type: number
          minimum: 0
          maximum: 1
        always_audit:
          type: boolean
        retention:
          $ref: '#/components/schemas/RetentionOptions'
        group:
          anyOf:
          - type: string
            maxLength: 256
          - type: 'null'
        segment:
          anyOf:
          - type: string
            maxLength: 64
            minLength: 1
          - type: 'null'
        metadata:
          anyOf:
          - type: object
          - type: 'null'
        round_seconds:
          type: number
          exclusiveMinimum: 0
          maximum: 86400
        profile:
          pattern: ^[A-Za-z0-9._:-]{1,128}$(?!\n)
          type: string
        profile_version:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 2147483647
          - type: 'null'
        target_error:
          anyOf:
          - type: number
            exclusiveMinimum: 0
            exclusiveMaximum: 1
          - type: 'null'
      required: []
      additionalProperties: false
    SessionPage:
      title: SessionPage
      description: Sessions, newest first. Pass `next` as `cursor` for the page after.
      type: object
      properties:
        sessions:
          type: array
          items:
            $ref: '#/components/schemas/SessionView'
        next:
          anyOf:
          - type: string
          - type: 'null'
      required:
      - sessions
      - next
    SessionSettings:
      title: SessionSettings
      description: A session's effective settings.
      type: object
      properties:
        settings:
          $ref: '#/components/schemas/Settings'
        rules:
          type: integer
          default: 2
      required:
      - settings
    SessionView:
      title: SessionView
      description: 'The latest verdict, with the whole session.


        `outcomes` is the history of `outcome`, oldest first. `label_counts` tells whether a label on this session
        counts

        towards a certificate, and `label_reason` why not.'
      type: object
      properties:
        session:
          type: string
        round:
          type: integer
        at:
          type: string
        answer:
          anyOf:
          - type: string
          - type: 'null'
        action:
          enum:
          - continue
          - escalate
          - stop
        done:
          type: boolean
        reason:
          enum:
          - audit
          - gate_passed
          - gate_unlikely
          - gate_unreachable
          - min_rounds
          - out_of_rounds
          - undecided
        message:
          type: string
        confidence:
          type: number
        support:
          type: number
        probability:
          anyOf:
          - type: number
          - type: 'null'
        gate:
          $ref: '#/components/schemas/Gate'
        decision:
          anyOf:
          - $ref: '#/components/schemas/Decision'
          - type: 'null'
        votes:
          type: object
          additionalProperties:
            type: integer
        agreement:
          type: number
        entropy:
          type: number
        mu:
          type: number
        v:
          type: number
        gain:
          type: number
        agents:
          type: array
          items:
            $ref: '#/components/schemas/AgentVerdict'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/VerdictWarning'
        final:
          type: boolean
          default: false
        degraded:
          type: boolean
          default: false
        answer_text:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        fields:
          anyOf:
          - type: object
            additionalProperties:
              type: number
          - type: 'null'
          default: null
        conviction:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        evidence:
          anyOf:
          - type: object
            additionalProperties:
              type: number
          - type: 'null'
          default: null
        ask:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          default: null
        cost:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        rounds:
          type: array
          items:
            $ref: '#/components/schemas/Verdict'
        settings:
          $ref: '#/components/schemas/Settings'
        audited:
          type: boolean
        outcome:
          anyOf:
          - $ref: '#/components/schemas/OutcomeView'
          - type: 'null'
        created_at:
          type: string
        expires_at:
          type: string
        outcomes:
          type: array
          items:
            $ref: '#/components/schemas/OutcomeView'
          default: []
        label_counts:
          type: boolean
          default: false
        label_reason:
          anyOf:
          - enum:
            - before_restart
            - not_audited
            - other_traffic
            - own_audit_rate
            - unfinished
          - type: 'null'
          default: null
        open_round:
          anyOf:
          - $ref: '#/components/schemas/Waiting'
          - type: 'null'
          default: null
        rules:
          type: integer
          default: 2
      required:
      - session
      - round
      - at
      - answer
      - action
      - done
      - reason
      - message
      - confidence
      - support
      - probability
      - gate
      - decision
      - votes
      - agreement
      - entropy
      - mu
      - v
      - gain
      - agents
      - warnings
      - rounds
      - settings
      - audited
      - outcome
      - created_at
      - expires_at
    Settings:
      title: Settings
      description: A session's effective settings. Only a profile can set `target_error`.
      type: object
      properties:
        answer_kind:
          enum:
          - auto
          - choice
          - json
          - math
          - meaning
          - number
          - text
          default: auto
        top_k:
          anyOf:
          - type: integer
            minimum: 2
            maximum: 1000000
          - type: 'null'
          default: null
        answer_fields:
          anyOf:
          - type: array
            items:
              type: string
              maxLength: 1000
              minLength: 1
            maxItems: 256
            minItems: 1
          - type: 'null'
          default: null
        answer_options:
          anyOf:
          - type: array
            items:
              type: string
              maxLength: 1000
              minLength: 1
            maxItems: 256
            minItems: 1
          - type: object
            propertyNames:
              maxLength: 1000
              minLength: 1
            additionalProperties:
              type: string
              maxLength: 1000
              minLength: 1
            maxProperties: 256
            minProperties: 1
          - type: 'null'
          default: null
        answer_pattern:
          anyOf:
          - type: string
            maxLength: 1000
            minLength: 1
          - type: 'null'
          default: null
        tolerance:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1.0e+300
          - type: 'null'
          default: null
        non_answers:
          anyOf:
          - type: array
            items:
              type: string
              maxLength: 1000
              minLength: 1
            maxItems: 256
          - type: 'null'
          default: null
        question:
          anyOf:
          - type: string
            maxLength: 8000
          - type: 'null'
          default: null
        matcher:
          enum:
          - model
          - words
          default: words
        prices:
          anyOf:
          - type: object
            propertyNames:
              maxLength: 256
            additionalProperties:
              $ref: '#/components/schemas/Price'
            maxProperties: 100
          - type: 'null'
          default: null
        profile:
          type: string
          default: default
        profile_version:
          type: integer
          default: 0
        protocol:
          enum:
          - debate
          - dylan
          - panel
          default: debate
        filter:
          $ref: '#/components/schemas/Filter'
          default:
            lambda: 0.95
            q: 0.1
            mu0: 0.0
            v0: 0.25
        team_size:
          anyOf:
          - type: integer
            minimum: 1
            maximum: 64
          - type: 'null'
          default: null
        agents:
          anyOf:
          - type: array
            items:
              type: string
              maxLength: 256
              minLength: 1
            maxItems: 64
            minItems: 1
          - type: 'null'
          default: null
        min_rounds:
          type: integer
          minimum: 1
          maximum: 100
          default: 1
        max_rounds:
          type: integer
          minimum: 1
          maximum: 100
          default: 3
        min_support:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1
          - type: 'null'
          default: 0.7
        min_confidence:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1
          - type: 'null'
          default: null
        min_probability:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1
          - type: 'null'
          default: null
        uncalibrated:
          enum:
          - fail
          - skip
          default: fail
        escalation_cost:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1000000
          - type: 'null'
          default: null
        assumed_entropy:
          anyOf:
          - type: number
            minimum: 0
            maximum: 10000
          - type: 'null'
          default: 0.3
        matcher_model:
          anyOf:
          - type: string
            maxLength: 256
          - type: 'null'
          default: null
        audit_rate:
          type: number
          minimum: 0
          maximum: 1
          default: 0.0
        always_audit:
          type: boolean
          default: false
        retention:
          $ref: '#/components/schemas/Retention'
          default:
            days: 7.0
            review_days: 30.0
            labelled_days: 365.0
        group:
          anyOf:
          - type: string
            maxLength: 256
          - type: 'null'
          default: null
        segment:
          anyOf:
          - type: string
            maxLength: 64
            minLength: 1
          - type: 'null'
          default: null
        metadata:
          anyOf:
          - type: object
          - type: 'null'
          default: null
        round_seconds:
          type: number
          exclusiveMinimum: 0
          maximum: 86400
          default: 300.0
        target_error:
          anyOf:
          - type: number
            exclusiveMinimum: 0
            exclusiveMaximum: 1
          - type: 'null'
          default: null
      required: []
    SingleAgentInput:
      title: SingleAgentInput
      description: One agent that posts alone. `expected` is how many agents its round has, by default `team_size`.
      type: object
      properties:
        agent:
          anyOf:
          - type: string
            maxLength: 256
          - type: integer
            minimum: 0
            maximum: 2147483647
          - type: 'null'
          default: null
        response:
          type:
          - object
          - array
          - 'null'
          description: The provider's response unmodified, or the list of a stream's chunks.
        text:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        answer:
          type:
          - string
          - number
          - boolean
          - object
          - array
          - 'null'
        logprobs:
          type:
          - object
          - array
          - 'null'
          description: A list of alternatives' logprobs for each token, or the provider's logprobs object.
        entropy:
          anyOf:
          - type: number
            minimum: 0
            maximum: 10000
          - type: 'null'
        error:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        model:
          anyOf:
          - type: string
            maxLength: 256
          - type: 'null'
          default: null
        mean_logprob:
          anyOf:
          - type: number
            minimum: -10000
            maximum: 0.001
          - type: 'null'
          default: null
        tokens:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 2147483647
          - type: 'null'
          default: null
        entropy_source:
          anyOf:
          - enum:
            - given
            - surprisal
            - top_k
          - type: 'null'
          default: null
        answer_logprob:
          anyOf:
          - type: number
            minimum: -1000000000.0
            maximum: 0.001
          - type: 'null'
          default: null
        signals:
          anyOf:
          - type: object
            propertyNames:
              maxLength: 64
              minLength: 1
            additionalProperties:
              type: number
              minimum: -1000000000000.0
              maximum: 1000000000000.0
            maxProperties: 8
          - type: 'null'
          default: null
        found_by:
          anyOf:
          - enum:
            - cue
            - field
            - given
            - guess
            - option
            - pattern
          - type: 'null'
          default: null
        answer_text:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        warnings:
          anyOf:
          - type: array
            items:
              $ref: '#/components/schemas/AgentWarning'
            maxItems: 10
          - type: 'null'
          default: null
        alternatives:
          anyOf:
          - type: array
            minItems: 2
            maxItems: 2
            prefixItems:
            - type: integer
              minimum: 0
              maximum: 2147483647
            - type: integer
              minimum: 0
              maximum: 2147483647
            items: false
          - type: 'null'
          default: null
        input_tokens:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 2147483647
          - type: 'null'
          default: null
        output_tokens:
          anyOf:
          - type: integer
            minimum: 0
            maximum: 2147483647
          - type: 'null'
          default: null
        cost:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1000000
          - type: 'null'
          default: null
        usage_share:
          anyOf:
          - type: array
            minItems: 2
            maxItems: 2
            prefixItems:
            - type: integer
              minimum: 0
              maximum: 2147483647
            - type: integer
              minimum: 1
              maximum: 64
            items: false
          - type: 'null'
          default: null
        response_digest:
          anyOf:
          - type: string
            maxLength: 64
          - type: 'null'
          default: null
        expected:
          anyOf:
          - type: integer
            minimum: 1
            maximum: 64
          - type: 'null'
          default: null
        settings:
          anyOf:
          - $ref: '#/components/schemas/SessionOptions'
          - type: 'null'
          default: null
        final:
          type: boolean
          default: false
      required: []
      additionalProperties: false
    Step:
      title: Step
      description: 'The agents that a step adds, and the weights of all who have been asked by then.


        An answer scores `bias`, its prior and its voters'' weights. A member''s first weight is for its vote, and
        the others

        multiply its scales'' scores. "None of these answers" scores `split` if the voters disagree, and 0 otherwise.

        `priors` is keyed by `option_id`.


        `share` is the expected share of sessions that reach the step, and `cost` that of its calls in one such
        session.'
      type: object
      properties:
        agents:
          type: array
          items:
            type: string
            maxLength: 256
          maxItems: 64
          minItems: 1
        weights:
          type: object
          propertyNames:
            maxLength: 256
          additionalProperties:
            type: array
            items:
              type: number
              minimum: -1000000000000.0
              maximum: 1000000000000.0
          maxProperties: 64
        bias:
          type: number
          minimum: -1000000000000.0
          maximum: 1000000000000.0
          default: 0.0
        split:
          type: number
          minimum: -1000000000000.0
          maximum: 1000000000000.0
          default: 0.0
        priors:
          type: object
          additionalProperties:
            type: number
            minimum: -1000000000000.0
            maximum: 1000000000000.0
          maxProperties: 256
          default: {}
        share:
          type: number
          minimum: 0
          maximum: 1
          default: 1.0
        cost:
          anyOf:
          - type: number
            minimum: 0
            maximum: 1000000
          - type: 'null'
          default: null
      required:
      - agents
      - weights
      additionalProperties: false
    Verdict:
      title: Verdict
      description: 'The advice after a round.


        `answer` is normalised, and `answer_text` is that answer exactly as its first voter gave it. `fields` has,
        for each

        field of a JSON answer, the share of the team with the leader''s value. `evidence` has what each input of
        the

        calibration added to the log-odds of `probability`, the largest effect first. `degraded` is true only where
        a

        client computed the verdict without the service. `ask` has the members of a panel to call next, and is null
        in a

        debate. `cost` is the session''s total so far in US dollars, and is null if any agent''s is unknown.'
      type: object
      properties:
        session:
          type: string
        round:
          type: integer
        at:
          type: string
        answer:
          anyOf:
          - type: string
          - type: 'null'
        action:
          enum:
          - continue
          - escalate
          - stop
        done:
          type: boolean
        reason:
          enum:
          - audit
          - gate_passed
          - gate_unlikely
          - gate_unreachable
          - min_rounds
          - out_of_rounds
          - undecided
        message:
          type: string
        confidence:
          type: number
        support:
          type: number
        probability:
          anyOf:
          - type: number
          - type: 'null'
        gate:
          $ref: '#/components/schemas/Gate'
        decision:
          anyOf:
          - $ref: '#/components/schemas/Decision'
          - type: 'null'
        votes:
          type: object
          additionalProperties:
            type: integer
        agreement:
          type: number
        entropy:
          type: number
        mu:
          type: number
        v:
          type: number
        gain:
          type: number
        agents:
          type: array
          items:
            $ref: '#/components/schemas/AgentVerdict'
        warnings:
          type: array
          items:
            $ref: '#/components/schemas/VerdictWarning'
        final:
          type: boolean
          default: false
        degraded:
          type: boolean
          default: false
        answer_text:
          anyOf:
          - type: string
          - type: 'null'
          default: null
        fields:
          anyOf:
          - type: object
            additionalProperties:
              type: number
          - type: 'null'
          default: null
        conviction:
          anyOf:
          - type: number
          - type: 'null'
          default: null
        evidence:
          anyOf:
          - type: object
            additionalProperties:
              type: number
          - type: 'null'
          default: null
        ask:
          anyOf:
          - type: array
            items:
              type: string
          - type: 'null'
          default: null
        cost:
          anyOf:
          - type: number
          - type: 'null'
          default: null
      required:
      - session
      - round
      - at
      - answer
      - action
      - done
      - reason
      - message
      - confidence
      - support
      - probability
      - gate
      - decision
      - votes
      - agreement
      - entropy
      - mu
      - v
      - gain
      - agents
      - warnings
    VerdictWarning:
      title: VerdictWarning
      description: A reason to trust the verdict less. The message says how to fix it.
      type: object
      properties:
        code:
          type: string
        agent:
          anyOf:
          - type: string
          - type: 'null'
        message:
          type: string
      required:
      - code
      - agent
      - message
    Waiting:
      title: Waiting
      description: 'A round that is still open: `waiting` of its `expected` agents have not posted, and abstain
        at `closes_at`.'
      type: object
      properties:
        session:
          type: string
        round:
          type: integer
        waiting:
          type: integer
        expected:
          type: integer
        posted:
          type: array
          items:
            type: string
        closes_at:
          type: string
      required:
      - session
      - round
      - waiting
      - expected
      - posted
      - closes_at
