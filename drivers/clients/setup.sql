CREATE TABLE accounts (id int PRIMARY KEY, owner text NOT NULL, balance int NOT NULL CHECK (balance >= 0));
INSERT INTO accounts VALUES (1, 'Ann', 100), (2, 'Bob', 100);
CREATE TABLE notes (id int PRIMARY KEY, body text);
