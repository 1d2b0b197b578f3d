"""What the editor's keys do: functions of the screen, which `commands` lists."""
