-- +goose Up
UPDATE account SET balance = balance + 10;
