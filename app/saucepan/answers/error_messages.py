"""Error messages that a framework, tool or provider put where a reply should be."""

import re

SHORT_CHARS = 250

_ERROR = re.compile(
    r"""[\s\[(<*]{0,4}(?:(?:[\w.]{0,60}(?:error|exception|[a-z]timeout|[a-z]exceeded)|(?-i:(?:[a-z_]+\.){1,6}[A-Z]\w+(?=:)))
        (?:\scode)?[\]*]{0,2}\s?(?:[:\](]\s?\S|\s[45]\d\d\b)|traceback\s\(most
    |(?:an?\s)?(?:unexpected\s|internal\s|unknown\s)?error\s(?:has\s)?occurred
    |error\s(?:while|during|in\s\w+ing|(?!(?:handl|check|correct|logg|report)ing)\w{2,12}ing\s)|exception\sin\sthread
    |(?:panic|fatal|(?:/\w+)*/?(?:ba|z)?sh):\s|\w{0,20}_error>|[45]\d\d\s(?:client|server)\serror|segmentation\sfault\s\(
    |(?-i:[A-Z]{2,4}-\d{4,5}:\s[a-z]|(?:\w+\s)?E(?:CONN|TIMED|NOENT|NOTFOUND|ACCES|PIPE))
    |(?:api|http|connection|server|tool|network|internal\sserver)\serror\b|(?:the\s)?request\s(?:timed\sout|failed)
    |rate\slimit\s(?:reached|exceeded)|too\smany\srequests|service\sunavailable|bad\sgateway|could\snot\sparse
    |(?:http\s)?(?:429\stoo\smany|500\sinternal|502\sbad|503\sservice|504\sgateway)|invalid\s(?:format:|or\sincomplete)
    |(?:the\s)?(?:model|server)\sis\s(?:currently\s)?overloaded|failed\sto\s(?:generate|parse|call|connect|get))""",
    re.IGNORECASE | re.VERBOSE,
)
# In a short reply, these words report a failure. In a longer one they may be what it is about.
_FAILURE = re.compile(
    r"""\b(?:(?:task|request|execution|connection|generation|call|run|operation|agent|content|response|output)\s
        (?:was\s|has\s(?:been\s)?)?(?:failed|refused|reset|halted|aborted|cancell?ed|timed\sout|filtered|blocked|terminated)\b
        (?!\s(?:because|since))
    |(?:(?:call|token|time|rate|usage|iteration|recursion|step|turn)\slimit|context\s(?:length|window)|quota|deadline)\s
        (?:was\s|has\sbeen\s)?(?:exceeded|reached|exhausted)|timed\sout\safter
    |exceeded\syour\s(?:current\s)?quota|credit\sbalance\sis\stoo\slow
    |exit(?:ed)?\s(?:with\s)?(?:code|status)\s[1-9]\d*\W*\Z|:\s(?:command\snot\sfound|permission\sdenied|no\ssuch\sfile)
    |upstream\s(?:connect|request)\s\w+|maximum\scontext\slength\sis|prompt\sis\stoo\slong|try\sagain\slater
    |fehler\s(?:ist\s)?aufgetreten|une\serreur\s(?:s['’]est\sproduite|est\ssurvenue)|(?:produjo|ocurrió|ocurrido)\sun\serror
    |ocorreu\sum\serro|verificato\sun\serrore|произошла\sошибка
    |(?:invalid|incorrect|missing)\sapi\skey|\Ai\sapologi[sz]e\sfor\s(?:the|any)\s\w+\W*\Z)
    |(?:请求|调用|连接)(?:失败|超时)|稍后[重再]试|发生错误|エラーが発生|오류가\s발생""",
    re.IGNORECASE | re.VERBOSE,
)
_STACK_FRAME = re.compile(r"""\n\s{1,8}(?:at\s[\w.$<> ]{1,200}\(\S{1,200}:\d+\)|File\s"[^"\n]{1,200}",\sline\s\d)""")


def begins_as_error(text: str) -> bool:
    return _ERROR.match(text) is not None


def is_error(text: str) -> bool:
    if begins_as_error(text) or _STACK_FRAME.search(text, 0, 2 * SHORT_CHARS):
        return True
    return len(text) <= SHORT_CHARS and _FAILURE.search(text) is not None
