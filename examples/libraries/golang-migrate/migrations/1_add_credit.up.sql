UPDATE account SET balance = balance + 10;
