package redrive.interop;

import java.nio.file.Path;

/** What to consume, under which name, and the file whose presence makes every record fail. */
record Settings(String bootstrap, String topic, String service, Path brokenFile) {}
