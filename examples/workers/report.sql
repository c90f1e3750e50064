CREATE TABLE report (account int);
