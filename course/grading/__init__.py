"""`oneloop grade`: marking a folder of students' work."""
